"""Prints results as the Markdown tables of docs/benchmarks.md."""

from bench.load import Result


def heading(title: str) -> None:
    print(
        f"\n### {title}\n\n| | bytes | per second | p99 ms | CPU µs each |\n|---|--:|--:|--:|--:|"
    )


def row(label: str, result: Result) -> None:
    cpu = f"{result.cpu_us:,.1f}" if result.cpu_us else ""
    figures = f"{result.response_bytes:,.0f} | {result.per_second:,.0f} | {result.p99_ms:.2f}"
    print(f"| {label} | {figures} | {cpu} |", flush=True)


def conclusion(text: str) -> None:
    print(f"\n{text}", flush=True)
