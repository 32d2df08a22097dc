#include "common/home/catalog.h"

#include <fmt/core.h>

#include "common/home/home.h"

namespace trailspan::home {
namespace {

constexpr std::int64_t kFormat = 1;

constexpr const char* kSchema = R"(
  CREATE TABLE IF NOT EXISTS home (one INTEGER PRIMARY KEY, id INTEGER, private_key BLOB,
    heartbeat INTEGER DEFAULT 10);
  CREATE TABLE IF NOT EXISTS groups (
    name TEXT PRIMARY KEY, kind INTEGER, id INTEGER, input TEXT, start BLOB,
    is_task INTEGER, is_moved INTEGER, skips_to BLOB, status BLOB);
  CREATE TABLE IF NOT EXISTS trails (
    writer TEXT REFERENCES groups ON DELETE CASCADE, path TEXT, remote INTEGER, megabytes INTEGER,
    PRIMARY KEY (writer, path));
  CREATE TABLE IF NOT EXISTS registrations (extract TEXT PRIMARY KEY, since INTEGER, csn TEXT);
  CREATE TABLE IF NOT EXISTS restorations (
    group_name TEXT REFERENCES groups ON DELETE CASCADE, source TEXT, first TEXT, last TEXT);
  CREATE TABLE IF NOT EXISTS jobs (
    replicat TEXT PRIMARY KEY REFERENCES groups ON DELETE CASCADE, id INTEGER, kind INTEGER,
    tables TEXT, may_overwrite INTEGER, only_new INTEGER, outcome BLOB);
  CREATE TABLE IF NOT EXISTS peers (
    name TEXT PRIMARY KEY, trails TEXT, secret_hash TEXT, fingerprint TEXT, may_switch_over INTEGER);
  CREATE TABLE IF NOT EXISTS receivers (address TEXT PRIMARY KEY, fingerprint TEXT);)";

template <typename Number>
std::int64_t stored(Number number) {
  return static_cast<std::int64_t>(number);
}

std::int64_t stored(Timestamp time) { return time.time_since_epoch().count(); }

std::string stored(const std::optional<trail::Bound>& bound) {
  std::string bytes;
  if (bound) trail::encode(ByteWriter{bytes}, bound->moment);
  if (bound) ByteWriter{bytes}.flag(bound->is_included);
  return bytes;
}

Group read_group(SqliteRow row) {
  Group group{.name = GroupName{row.bytes()},
              .kind = static_cast<GroupKind>(row.integer()),
              .id = static_cast<std::uint64_t>(row.integer())};
  if (const std::string input = row.bytes(); !input.empty()) group.input = trail::Name{input};
  group.start = {row.bytes()};
  group.is_task = row.integer() != 0;
  group.is_moved = row.integer() != 0;
  const std::string bound = row.bytes();
  if (ByteReader in{bound, "a group's start"}; !in.empty()) {
    group.skips_to.emplace().moment = trail::decode_moment(in);
    group.skips_to->is_included = in.flag();
  }
  group.status = Status::decode(row.bytes());
  return group;
}

}  // namespace

Catalog::Catalog() : file_{catalog_file(), SqliteFile::Access::create} {
  std::int64_t format = 0;
  file_.run("PRAGMA user_version", {}, [&](SqliteRow row) { format = row.integer(); });
  if (format > kFormat) {
    throw Error{{.failed = fmt::format("cannot use the catalog {}", catalog_file().string()),
                 .cause = fmt::format("it has format {}, from a newer release", format),
                 .remedy = "Upgrade Trailspan."}};
  }
  file_.run_script("PRAGMA foreign_keys = ON");
  if (format == kFormat) return;
  file_.run_script(fmt::format("PRAGMA journal_mode = WAL; BEGIN IMMEDIATE; {}", kSchema));
  file_.run("INSERT OR IGNORE INTO home (one, id, private_key) VALUES (1, ?, ?)",
            {stored(random_number()), Blob{random_bytes(32)}});
  file_.run_script(fmt::format("PRAGMA user_version = {}; COMMIT", kFormat));
}

std::uint64_t Catalog::home_id() {
  std::int64_t id = 0;
  file_.run("SELECT id FROM home", {}, [&](SqliteRow row) { id = row.integer(); });
  return static_cast<std::uint64_t>(id);
}

std::string Catalog::private_key() {
  std::string key;
  file_.run("SELECT private_key FROM home", {}, [&](SqliteRow row) { key = row.bytes(); });
  return key;
}

Duration Catalog::heartbeat_period() {
  return std::stoll(file_.text("SELECT heartbeat FROM home")) * 1s;
}

void Catalog::set_heartbeat_period(Duration period) {
  file_.run("UPDATE home SET heartbeat = ?", {stored(period / 1s)});
}

std::vector<Group> Catalog::select_groups(std::string_view name) {
  std::vector<Group> found;
  file_.run("SELECT * FROM groups WHERE name GLOB ? ORDER BY kind = ?, name",
            {name, stored(GroupKind::replicat)},
            [&](SqliteRow row) { found.push_back(read_group(row)); });
  return found;
}

std::vector<Group> Catalog::groups() { return select_groups("*"); }

std::optional<Group> Catalog::find(const GroupName& name) {
  std::vector<Group> found = select_groups(name.text());
  if (found.empty()) return std::nullopt;
  return std::move(found.front());
}

void Catalog::add(const Group& group) {
  Group added = group;
  added.status.checkpoint.updated = wall_clock();
  file_.run("BEGIN IMMEDIATE");
  file_.run("INSERT INTO groups (name, kind, id, is_task) VALUES (?, ?, ?, ?)",
            {group.name.text(), stored(group.kind), stored(group.id), stored(group.is_task)});
  save(added);
  file_.run("COMMIT");
}

void Catalog::save(const Group& group) {
  file_.run(
      "UPDATE groups SET (input, start, is_moved, skips_to, status) = (?, ?, ?, ?, ?) WHERE name = "
      "?",
      {group.input.text(), Blob{group.start.bytes}, stored(group.is_moved),
       Blob{stored(group.skips_to)}, Blob{group.status.encode()}, group.name.text()});
}

void Catalog::clear_move(const GroupName& name) {
  file_.run("UPDATE groups SET is_moved = 0 WHERE name = ?", {name.text()});
}

void Catalog::clear_skipping(const GroupName& name) {
  file_.run("UPDATE groups SET skips_to = NULL WHERE name = ?", {name.text()});
}

void Catalog::save_status(const GroupName& name, const Status& status) {
  file_.run("UPDATE groups SET status = ? WHERE name = ?", {Blob{status.encode()}, name.text()});
}

void Catalog::remove(const GroupName& name) {
  file_.run("DELETE FROM groups WHERE name = ?", {name.text()});
}

std::optional<Job> Catalog::job(const GroupName& replicat) {
  std::optional<Job> job;
  file_.run(
      "SELECT id, kind, tables, may_overwrite, only_new, outcome FROM jobs WHERE replicat = ?",
      {replicat.text()}, [&](SqliteRow row) {
        job = {static_cast<std::uint64_t>(row.integer()), static_cast<Job::Kind>(row.integer()),
               mapping::parse_table_pattern(row.bytes()).value(), row.integer() != 0,
               row.integer() != 0};
        const std::string outcome = row.bytes();
        ByteReader in{outcome, "the outcome of a job"};
        if (!in.empty()) job->outcome = {in.texts(), in.texts()};
      });
  return job;
}

void Catalog::assign(const GroupName& replicat, const Job& job) {
  file_.run("INSERT OR REPLACE INTO jobs VALUES (?, ?, ?, ?, ?, ?, NULL)",
            {replicat.text(), stored(job.id), stored(job.kind), job.tables.spelling(),
             stored(job.may_overwrite), stored(job.only_new)});
}

void Catalog::finish_job(std::uint64_t id, const Job::Outcome& outcome) {
  std::string bytes;
  ByteWriter{bytes}.texts(outcome.lines).texts(outcome.failures);
  file_.run("UPDATE jobs SET outcome = ? WHERE id = ? AND outcome IS NULL",
            {Blob{bytes}, stored(id)});
}

std::vector<TrailLink> Catalog::links() {
  std::vector<TrailLink> found;
  file_.run("SELECT * FROM trails", {}, [&](SqliteRow row) {
    TrailLink each{GroupName{row.bytes()}, {trail::Name{row.bytes()}, row.integer() != 0}};
    if (const std::int64_t megabytes = row.integer()) each.trail.megabytes = megabytes;
    found.push_back(std::move(each));
  });
  return found;
}

void Catalog::link(const TrailLink& link) {
  file_.run("INSERT OR REPLACE INTO trails VALUES (?, ?, ?, ?)",
            {link.writer.text(), link.trail.name.text(), stored(link.trail.remote),
             stored(link.trail.megabytes.value_or(0))});
}

void Catalog::unlink(const TrailLink& link) {
  file_.run("DELETE FROM trails WHERE (writer, path) = (?, ?)",
            {link.writer.text(), link.trail.name.text()});
}

std::vector<Registration> Catalog::registrations() {
  std::vector<Registration> found;
  file_.run("SELECT * FROM registrations", {}, [&](SqliteRow row) {
    found.push_back({GroupName{row.bytes()}, Timestamp{Duration{row.integer()}}, row.bytes()});
  });
  return found;
}

void Catalog::save(const Registration& registration) {
  file_.run(
      "INSERT INTO registrations VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET (since, csn) = "
      "(excluded.since, excluded.csn) WHERE csn <> excluded.csn",
      {registration.extract.text(), stored(registration.since), registration.csn});
}

void Catalog::remove_registration(const GroupName& extract) {
  file_.run("DELETE FROM registrations WHERE extract = ?", {extract.text()});
}

std::vector<Restoration> Catalog::restorations(const GroupName& group) {
  std::vector<Restoration> found;
  file_.run("SELECT source, first, last FROM restorations WHERE group_name = ?", {group.text()},
            [&](SqliteRow row) { found.push_back({row.bytes(), row.bytes(), row.bytes()}); });
  return found;
}

void Catalog::save(const GroupName& group, const Restoration& restoration) {
  file_.run("INSERT INTO restorations VALUES (?, ?, ?, ?)",
            {group.text(), restoration.table, restoration.first_csn, restoration.last_csn});
}

std::vector<Peer> Catalog::peers() {
  std::vector<Peer> found;
  file_.run("SELECT * FROM peers ORDER BY name", {}, [&](SqliteRow row) {
    found.push_back({row.bytes(), row.bytes(), row.bytes(), row.bytes(), row.integer() != 0});
  });
  return found;
}

void Catalog::save(const Peer& peer) {
  file_.run(
      "INSERT OR REPLACE INTO peers VALUES (?, ?, ?, ?, ?)",
      {peer.name, peer.trails, peer.secret_hash, peer.fingerprint, stored(peer.may_switch_over)});
}

bool Catalog::remove_peer(const std::string& name) {
  return file_.run("DELETE FROM peers WHERE name = ?", {name}) > 0;
}

std::optional<std::string> Catalog::pair(const std::string& secret_hash,
                                         const std::string& fingerprint) {
  std::optional<std::string> name;
  file_.run(
      "UPDATE peers SET fingerprint = ?, secret_hash = '' WHERE secret_hash = ? RETURNING name",
      {fingerprint, secret_hash}, [&](SqliteRow row) { name = row.bytes(); });
  return name;
}

std::optional<std::string> Catalog::receiver(const std::string& address) {
  std::optional<std::string> fingerprint;
  file_.run("SELECT fingerprint FROM receivers WHERE address = ?", {address},
            [&](SqliteRow row) { fingerprint = row.bytes(); });
  return fingerprint;
}

std::optional<std::string> Catalog::address_of(const std::string& fingerprint) {
  std::optional<std::string> address;
  file_.run("SELECT address FROM receivers WHERE fingerprint = ? ORDER BY rowid", {fingerprint},
            [&](SqliteRow row) { address = row.bytes(); });
  return address;
}

void Catalog::save_receiver(const std::string& address, const std::string& fingerprint) {
  file_.run("INSERT OR REPLACE INTO receivers VALUES (?, ?)", {address, fingerprint});
}

}  // namespace trailspan::home
