#include "cli/serve.h"

#include <sched.h>
#include <sys/resource.h>

#include <csignal>
#include <cstdio>

#include "api/api.h"
#include "base/error.h"
#include "base/version.h"
#include "catalog/builtins.h"
#include "catalog/context.h"
#include "catalog/sweeper.h"
#include "cli/data_directory.h"
#include "metastore/sqlite/sqlite_log.h"

namespace sluice::cli {
namespace {

// Before any thread starts, so that all of them leave the signals to the main one.
sigset_t BlockStopSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::ignore = std::signal(SIGPIPE, SIG_IGN);
  std::ignore = std::signal(SIGXFSZ, SIG_IGN);
  return signals;
}

// The usual soft limit of 1,024 descriptors is too few connections.
void RaiseDescriptorLimit() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

std::size_t UsableCores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

void CheckExposure(const Config& config) {
  if (config.catalog.unrestricted_locations) {
    if (!config.listen.IsLoopback()) {
      Reject("unrestricted-locations is for test suites, and needs a loopback listener, not {}",
             config.listen.ToString());
    }
    Log(LogLevel::kWarning,
        "unrestricted-locations is on: the location rules are off, and any caller who may create a "
        "table can reach any file that the server can");
  }
  if (!config.listen.IsLoopback()) {
    Log(LogLevel::kWarning,
        "serving plain HTTP off loopback: put a proxy that terminates TLS in front");
  }
}

StorageOptions StorageOptionsFor(const Config& config, const DataDirectory& data) {
  StorageOptions options{.any_file = config.catalog.unrestricted_locations,
                         .s3_keys = config.s3_keys};
  for (const auto& root :
       config.file_roots.empty() ? std::vector{data.warehouse()} : config.file_roots) {
    options.file_roots.push_back(
        Location::Parse("file://" + MakeFolder(root).native(), "file root"));
  }
  return options;
}

Task<> SweepForever(catalog::Context& context) {
  catalog::Sweeper sweeper(context);
  while (true) {
    try {
      co_await sweeper.Sweep();
    } catch (const std::exception& error) {
      Log(LogLevel::kError, "sweep failed", {{"cause", error.what()}});
    }
    co_await Sleep(std::chrono::milliseconds(500));
  }
}

void PrintHowToConnect(const http::Address& address, const DataDirectory& data) {
  const bool generated = exists(data.root_credentials());
  fmt::print(R"(
Sluice is ready, with the principal 'root' and the catalog '{1}'.

  Iceberg REST URI  http://{0}/api/catalog
  Warehouse         {1}
  Credentials       {2}

From PyIceberg:

  from pyiceberg.catalog import load_catalog
  catalog = load_catalog("sluice", uri="http://{0}/api/catalog",
                         warehouse="{1}", credential="<client_id>:<client_secret>")

)",
             address.ToString(), catalog::kDefaultCatalog,
             generated ? data.root_credentials().native()
                       : "SLUICE_ROOT_CLIENT_ID and SLUICE_ROOT_CLIENT_SECRET");
  std::ignore = std::fflush(stdout);
}

}  // namespace

void Serve(const Config& config) {
  const sigset_t stop_signals = BlockStopSignals();
  SetLogLevel(config.log_level);
  CheckExposure(config);
  RaiseDescriptorLimit();

  const DataDirectory data(config.data_dir);
  const StorageOptions storage_options = StorageOptionsFor(config, data);
  Storage storage(storage_options);
  AuditTrail trail(data.audit_trail());
  Metastore metastore(OpenSqliteLog(data.metastore()));
  Authenticator authenticator(metastore, data.SecretKey(), config.token_lifetime);
  const Authorizer authorizer(metastore, trail);
  catalog::Context context(metastore, authorizer, trail, storage, config.catalog);
  api::Api api(authenticator, authorizer, trail, context, config.limits);
  api::Probes probes(trail);

  // Bound first, so that a port in use does not spend the first start.
  http::Server server(config.threads != 0 ? config.threads : UsableCores(),
                      config.limits.max_body_bytes);
  const http::Address address = server.Bind(config.listen, api);
  const http::Address management = server.Bind(config.management_listen, probes);
  const bool first_start = !metastore.Read(catalog::IsBootstrapped);
  if (first_start) {
    const ClientCredentials root = data.NewRootCredentials();
    const Location base = storage_options.file_roots.front().Child(catalog::kDefaultCatalog);
    metastore.WriteAndWait(
        [&](Transaction& transaction) { catalog::Bootstrap(transaction, root, base); });
  }
  server.Start();
  Spawn(server.executor(), SweepForever(context));
  Log(LogLevel::kInfo, "listening",
      {{"version", kVersion},
       {"address", address.ToString()},
       {"management", management.ToString()}});
  if (first_start) PrintHowToConnect(address, data);

  int signal = 0;
  sigwait(&stop_signals, &signal);
  Log(LogLevel::kInfo, "draining");
  const bool drained = server.Drain(config.shutdown_timeout);
  trail.Close();
  Log(drained ? LogLevel::kInfo : LogLevel::kWarning,
      drained ? "stopped" : "stopped with requests unfinished");
  // All that was acknowledged is durable, and a purge under way resumes at the next start.
  std::quick_exit(drained ? EXIT_SUCCESS : EXIT_FAILURE);
}

}  // namespace sluice::cli
