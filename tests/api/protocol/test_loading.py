"""The forms of a load: referenced snapshots, conditional and compressed."""

import gzip
import json
import threading
import time
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from api.protocol.support import (
    create,
    default_catalog,
    foreign_table,
    lake_on,
    local,
    metadata,
    pointer,
    refusal,
    restart,
    write,
)
from harness.bodies import append, set_properties, update
from harness.client import DELEGATION, expect, table_path, unique
from harness.minio import BUCKET, key_of
from harness.process import wait_for
from harness.server import Sluice

CODEC = "write.metadata.compression-codec"
EXPIRY = "s3.session-token-expires-at-ms"
REFS = {"snapshots": "refs"}
BULKY = {f"key-{number}": "value " * 20 for number in range(200)}


def load_if_changed(catalog, earlier, headers=None, **options):
    headers = {"If-None-Match": earlier.headers["ETag"], **(headers or {})}
    return catalog.load("db", "t", headers=headers, **options)


def on_the_wire(catalog, path, encoding, **headers):
    """A response's headers and its body as sent."""
    client = catalog.client
    headers |= {"Authorization": f"Bearer {client.token}", "Accept-Encoding": encoding}
    url = f"{client.url}/api/catalog/v1/{catalog.name}{path}"
    with client.session.get(url, headers=headers, stream=True, timeout=60) as response:
        assert response.status_code == 200
        return response.headers, response.raw.read()


def test_refs_mode_gives_only_the_snapshots_that_refs_name(files):
    create(files, "tables", "t")
    for number, branch in enumerate(["main", "main", "side", "main", "main"], 1):
        expect(files.commit("db", "t", *append(number, number, branch)))
    tag = update("set-snapshot-ref", ref_name="first", type="tag", snapshot_id=1)
    whole = expect(files.commit("db", "t", tag))

    few = expect(files.load("db", "t", params=REFS))

    assert [snapshot["snapshot-id"] for snapshot in few["metadata"]["snapshots"]] == [1, 3, 5]
    assert few["metadata"]["refs"] == whole["metadata"]["refs"]
    assert few["metadata-location"] == whole["metadata-location"]
    for params in ({}, {"snapshots": "all"}):
        assert metadata(files.load("db", "t", params=params)) == whole["metadata"]
    assert len(metadata(files.commit("db", "t", *append(6, 6)))["snapshots"]) == 6
    refusal(files.load("db", "t", params={"snapshots": "some"}), 400)


def test_a_matching_etag_gives_304_until_the_table_changes(files):
    created = files.create_table("db", "t")
    unchanged = load_if_changed(files, created)
    expect(unchanged, 304)
    assert unchanged.headers["ETag"] == created.headers["ETag"]
    assert "ETag" in list(created.headers), "Java looks for this spelling only"

    committed = files.commit("db", "t", *append(1, 1))

    assert pointer(load_if_changed(files, created)) == pointer(committed)
    expect(load_if_changed(files, committed), 304)
    either = f'"other", {committed.headers["ETag"]}'
    expect(files.load("db", "t", headers={"If-None-Match": either}), 304)


def test_an_etag_fits_one_snapshots_mode(files):
    create(files, "tables", "t")
    expect(files.commit("db", "t", *append(1, 1), *append(2, 2)))
    few, whole = files.load("db", "t", params=REFS), files.load("db", "t")
    expect(load_if_changed(files, few, params=REFS), 304)
    expect(load_if_changed(files, few), 200)
    expect(load_if_changed(files, whole, params=REFS), 200)


def test_an_etag_does_not_fit_a_new_table_of_the_name(files):
    old = files.create_table("db", "t")
    expect(files.drop("db", "t"))
    refusal(load_if_changed(files, old), 404)
    new = pointer(files.create_table("db", "t"))
    assert pointer(load_if_changed(files, old)) == new


def test_a_conditional_load_is_authorized(files):
    create(files, "tables", "t")
    user = files.add_user("TABLE_READ_DATA", namespace="db")
    first = user.load("db", "t")
    expect(load_if_changed(user, first), 304)
    expect(files.grant(user.client.name, "TABLE_READ_DATA", "db", revoke=True))
    refusal(load_if_changed(user, first), 403)


def test_an_etag_changes_with_the_callers_access(lake):
    create(lake, "tables", "t")
    user = lake.add_user("TABLE_READ_PROPERTIES", namespace="db")
    earlier = user.load("db", "t")
    for privilege in ("TABLE_READ_DATA", "TABLE_WRITE_DATA"):
        expect(lake.grant(user.client.name, privilege, "db"))
        later = load_if_changed(user, earlier)
        key = expect(later, 200)["config"]["s3.access-key-id"]
        assert key != expect(earlier)["config"].get("s3.access-key-id")
        earlier = later


@pytest.fixture
def hasty_sts():
    """The URL of a token service whose credentials last a second or two."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            expiry = datetime.fromtimestamp(int(time.time()) + 2, UTC)
            body = (
                "<AssumeRoleResponse><AssumeRoleResult><Credentials>"
                f"<AccessKeyId>{unique('key')}</AccessKeyId>"
                "<SecretAccessKey>secret</SecretAccessKey><SessionToken>token</SessionToken>"
                f"<Expiration>{expiry:%Y-%m-%dT%H:%M:%SZ}</Expiration>"
                "</Credentials></AssumeRoleResult></AssumeRoleResponse>"
            ).encode()
            self.send_response_only(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    with HTTPServer(("127.0.0.1", 0), Handler) as service:
        threading.Thread(target=service.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{service.server_port}"
        service.shutdown()


def test_a_conditional_load_after_the_credential_expired_gives_a_fresh_one(lake, hasty_sts):
    expect(lake.update(stsEndpoint=hasty_sts))
    create(lake, "tables", "t")
    first = lake.load("db", "t", headers=DELEGATION)
    old = expect(first)["config"]
    wait_for(lambda: time.time() * 1000 > int(old[EXPIRY]), "the stated expiry", seconds=5)

    new = expect(load_if_changed(lake, first, DELEGATION), 200)["config"]

    assert new["s3.access-key-id"] != old["s3.access-key-id"]
    assert int(new[EXPIRY]) > int(old[EXPIRY])


@pytest.mark.parametrize(("configured", "seconds"), [({}, 900), ({"duration-seconds": 3600}, 3600)])
def test_the_stated_expiry_follows_the_configured_life(
    tmp_path, minio, recorder, configured, seconds
):
    config = {"storage": minio.sluice_config()["storage"] | configured}
    with Sluice(tmp_path, config) as server:
        lake = lake_on(server, minio, recorder)
        before = time.time()
        vended = expect(lake.create_table("db", "t", DELEGATION))["config"]
        assert before - 2 <= int(vended[EXPIRY]) / 1000 - seconds <= time.time() + 1
        assert [mint["DurationSeconds"] for mint in recorder.mints()] == [str(seconds)]


def test_responses_with_secrets_must_not_be_stored(lake):
    for response in [
        lake.create_table("db", "t", DELEGATION),
        lake.create_table("db", "staged", DELEGATION, stage_create=True),
        lake.load("db", "t"),
        lake.request("GET", table_path("db", "t") + "/credentials"),
    ]:
        assert expect(response)["storage-credentials"][0]["config"]["s3.secret-access-key"]
        assert response.headers["Cache-Control"] == "no-store"


@pytest.mark.parametrize(("kind", "query"), [("tables", ""), ("tables", "refs"), ("views", "")])
def test_a_gzip_response_holds_the_same_json_as_a_plain_one(files, kind, query):
    create(files, kind, "x", properties=BULKY)
    path = table_path("db", "x", kind)
    for round_ in range(2):
        target = f"{path}?snapshots={query}" if query else path
        _, plain = on_the_wire(files, target, "identity")
        headers, packed = on_the_wire(files, target, "br, gzip;q=0.5")
        assert headers["Content-Encoding"] == "gzip"
        assert len(packed) < len(plain) / 4
        assert gzip.decompress(packed) == plain
        body = {"requirements": [], "updates": [set_properties({"round": str(round_)})]}
        expect(files.request("POST", path, body))


@pytest.mark.parametrize("encoding", ["", "identity", "br", "gzip;q=0"])
def test_nothing_is_compressed_for_a_client_that_does_not_take_gzip(files, encoding):
    created = create(files, "tables", "t", properties=BULKY)
    expect(files.load("db", "t", headers={"Accept-Encoding": "gzip"}))
    headers, body = on_the_wire(files, table_path("db", "t"), encoding)
    assert "Content-Encoding" not in headers
    assert json.loads(body)["metadata"] == created["metadata"]


def test_each_caller_gets_its_own_credential_in_a_gzip_response(lake, minio):
    file = create(lake, "tables", "t", properties=BULKY)["metadata-location"]

    def config(catalog):
        headers, packed = on_the_wire(catalog, table_path("db", "t"), "gzip")
        assert headers["Content-Encoding"] == "gzip"
        return json.loads(gzip.decompress(packed))["config"]

    writer, reader = config(lake), config(lake.add_user("TABLE_READ_DATA"))
    assert writer["s3.access-key-id"] != reader["s3.access-key-id"]
    assert "s3.access-key-id" not in config(lake.add_user("TABLE_READ_PROPERTIES"))
    for vended in (writer, reader):
        stored = minio.client_with(vended).get_object(Bucket=BUCKET, Key=key_of(file))
        assert json.load(stored["Body"])["properties"].items() >= BULKY.items()


def test_gzip_metadata_files_are_written_on_request_and_read_after_a_restart(tmp_path):
    with Sluice(tmp_path) as server:
        catalog = default_catalog(server)
        created = {
            "tables": create(catalog, "tables", "tables", properties={CODEC: "gzip"}),
            "views": create(catalog, "views", "views"),
        }
        catalog = restart(server, catalog)
        for kind, result in created.items():
            file = result["metadata-location"]
            assert file.endswith(".gz.metadata.json")
            assert json.loads(gzip.decompress(local(file).read_bytes())) == result["metadata"]
            assert (
                metadata(catalog.request("GET", table_path("db", kind, kind))) == result["metadata"]
            )

        plain = expect(catalog.commit("db", "tables", set_properties({CODEC: "none"})))
        assert json.loads(local(plain["metadata-location"]).read_text()) == plain["metadata"]
        refusal(catalog.commit("db", "tables", set_properties({CODEC: "lzma"})), 400)


@pytest.mark.parametrize("name", ["1.gz.metadata.json", "1.metadata.json.gz"])
def test_a_gzip_metadata_file_can_be_registered_unless_it_is_cut_short(files, name):
    document = foreign_table(f"{files.base}/db/t")
    file, packed = f"{files.base}/db/t/{name}", gzip.compress(json.dumps(document).encode())
    write(file, packed[:-9])
    refusal(files.register("db", "t", file), 400)
    write(file, packed)
    assert metadata(files.register("db", "t", file)).items() >= document.items()
