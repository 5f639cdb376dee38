#pragma once

#include <vector>

#include "metastore/directory.h"

namespace sluice {

// Changes that are stored together or not at all. It sees every write ordered before it.
class Transaction {
 public:
  struct Change {
    Id id;
    EntityPtr before, after;  // null where the entity is absent
  };

  explicit Transaction(Directory& directory) : directory_(directory) {}

  const Directory& directory() const { return directory_; }

  // Both refuse a name that is taken (kAlreadyExists) and a parent that is gone (kNotFound), and
  // set the entity's version and times.
  EntityPtr Insert(Entity entity);
  EntityPtr Update(Entity entity);

  // Also erases the grants on and to the entity, and its receipts. It must have no other children.
  void Erase(Id id);

  // Granting twice changes nothing. Revoke returns false if there was no such grant.
  void Grant(const Entity& securable, Id grantee, Privilege privilege);
  bool Revoke(const Entity& securable, Id grantee, Privilege privilege);

  const std::vector<Change>& changes() const { return changes_; }
  // Takes back all but the first `count` changes.
  void RollBackTo(std::size_t count);

 private:
  EntityPtr Store(Entity entity);
  void Record(Id id, EntityPtr next);

  Directory& directory_;
  std::vector<Change> changes_;
};

}  // namespace sluice
