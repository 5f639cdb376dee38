#include "catalog/loading.h"

#include "base/error.h"
#include "base/log.h"
#include "catalog/context.h"
#include "catalog/holds.h"
#include "catalog/write.h"

namespace sluice::catalog {
namespace {

// A commit can delete the file between the decision and the read, and then the next one is read.
Task<> ReadMetadataInto(Context& context, const Decision& permit, Loaded& loaded, Form form) {
  while (true) {
    const auto& tabular = loaded.entity->as<TabularDetail>();
    try {
      loaded.metadata = co_await context.metadata.Get(*loaded.catalog->as<CatalogDetail>().storage,
                                                      loaded.entity->kind, tabular, form);
      co_return;
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kNotFound) throw;
      EntityPtr latest = context.metastore.Read([&](const Directory& directory) {
        return context.authorizer.Confirm(directory, permit).shared_from_this();
      });
      if (latest->as<TabularDetail>().stamp == tabular.stamp) throw;
      loaded.entity = std::move(latest);
    }
  }
}

}  // namespace

Task<Loaded> Load(Context& context, const LoadPermit& permit, Form form, bool asked) {
  Loaded loaded{.entity = permit.object().shared_from_this(), .catalog = permit.catalog()};
  loaded.metadata = context.metadata.Find(loaded.entity->as<TabularDetail>(), form);
  if (!loaded.metadata) co_await ReadMetadataInto(context, permit, loaded, form);
  if (loaded.entity->kind == Kind::kTable) {
    const VendRequest request(permit.caller(), *loaded.catalog, *loaded.entity, permit.name(),
                              permit.held(), asked);
    loaded.credential = co_await context.vendor.Vend(request);
  }
  co_return loaded;
}

Task<Loaded> LoadCredentials(Context& context, const Permit<Action::kLoadCredentials>& permit) {
  Loaded loaded{.entity = permit.object().shared_from_this(), .catalog = permit.catalog()};
  const VendRequest request(permit.caller(), *loaded.catalog, *loaded.entity, permit.name(),
                            permit.held(), true);
  loaded.credential = co_await context.vendor.Vend(request);
  co_return loaded;
}

Task<Loaded> RefreshStaged(Context& context, const Permit<Action::kRefreshStaged>& permit,
                           const std::string& name) {
  const Caller& caller = permit.caller();
  const ObjectName table = permit.name().Child(Kind::kTable, name);
  Loaded loaded{.catalog = permit.catalog()};
  co_await Transact(context, permit, [&](Write& write) {
    const std::string prefix = StagedPrefix(caller.principal->id, write.object.id, name);
    const Entity* newest = nullptr;
    for (const Entity* staged :
         write.directory.ChildrenWithPrefix(caller.project->id, Kind::kStaged, prefix)) {
      newest = staged;
    }
    if (newest == nullptr) FailAsMissing(table);
    Entity extended = *newest;
    extended.due_ms = StagedDueTime();
    loaded.entity = write.transaction.Update(std::move(extended));
  });
  const VendRequest request(caller, *loaded.catalog, *loaded.entity, table, permit.held(), true);
  loaded.credential = co_await context.vendor.Vend(request);
  co_return loaded;
}

Task<> AddCredential(Context& context, const Caller& caller, Loaded& table, const ObjectName& name,
                     bool asked) {
  const PrivilegeSet held = context.metastore.Read([&](const Directory& directory) {
    const Entity* securable = SecurableOf(directory, table.entity->id);
    return securable != nullptr ? Authorizer::HeldOn(directory, caller, *securable)
                                : PrivilegeSet();
  });
  try {
    const VendRequest request(caller, *table.catalog, *table.entity, name, held, asked);
    table.credential = co_await context.vendor.Vend(request);
  } catch (const Error& error) {
    if (!error.is_refusal()) throw;
    Log(LogLevel::kWarning, "no credential was vended for a new table",
        {{"request_id", caller.request_id}, {"cause", error.what()}});
  }
}

}  // namespace sluice::catalog
