#include <CLI/CLI.hpp>
#include <cstdlib>
#include <iostream>
#include <string>

#include "base/version.h"
#include "cli/serve.h"

namespace {

constexpr int kUsageError = 2;

int Run(int argc, char** argv) {
  using namespace sluice;
  CLI::App app("Sluice: an Apache Iceberg REST catalog that is also the gate to the data",
               "sluice");
  app.set_version_flag("--version", kVersion);
  app.require_subcommand(1);

  std::string config_file;
  std::string data_dir;
  std::string listen;
  std::string management_listen;
  CLI::App& serve = *app.add_subcommand("serve", "Run the server");
  serve.add_option("--config", config_file, "YAML settings; the options below override them")
      ->type_name("FILE");
  serve.add_option("--data-dir", data_dir, "Where state is kept [.sluice]")->type_name("DIR");
  serve.add_option("--listen", listen, "Address of the APIs [127.0.0.1:8181]")
      ->type_name("HOST:PORT");
  serve
      .add_option("--management-listen", management_listen,
                  "Address of the probes [127.0.0.1:9090]")
      ->type_name("HOST:PORT");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? EXIT_SUCCESS : kUsageError;
  }

  cli::Config config = config_file.empty() ? cli::Config() : cli::ReadConfig(config_file);
  if (!data_dir.empty()) config.data_dir = data_dir;
  if (!listen.empty()) config.listen = http::Address::Parse(listen);
  if (!management_listen.empty())
    config.management_listen = http::Address::Parse(management_listen);
  cli::Serve(config);
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return Run(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "sluice: " << error.what() << '\n';
    return EXIT_FAILURE;
  }
}
