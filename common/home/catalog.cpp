#include "common/home/catalog.h"

#include <fmt/core.h>

#include "common/home/home.h"

namespace trailspan::home {
namespace {

constexpr std::int64_t kFormat = 1;

constexpr const char* kSchema = R"(
  CREATE TABLE IF NOT EXISTS home (one INTEGER PRIMARY KEY, id INTEGER, private_key BLOB);
  CREATE TABLE IF NOT EXISTS groups (
    name TEXT PRIMARY KEY, kind INTEGER, id INTEGER, input TEXT, start BLOB,
    is_task INTEGER,
    phase INTEGER, process_id INTEGER, started INTEGER, note TEXT,
    updated INTEGER, lag INTEGER, csn TEXT, commit_time INTEGER, read BLOB, written BLOB);
  CREATE TABLE IF NOT EXISTS trails (
    writer TEXT PRIMARY KEY REFERENCES groups ON DELETE CASCADE,
    path TEXT, remote INTEGER, megabytes INTEGER);
  CREATE TABLE IF NOT EXISTS jobs (
    replicat TEXT PRIMARY KEY REFERENCES groups ON DELETE CASCADE, id INTEGER, kind INTEGER,
    tables TEXT, may_overwrite INTEGER, only_new INTEGER, outcome BLOB);
  CREATE TABLE IF NOT EXISTS peers (
    name TEXT PRIMARY KEY, trails TEXT, secret_hash TEXT, fingerprint TEXT);
  CREATE TABLE IF NOT EXISTS receivers (address TEXT PRIMARY KEY, fingerprint TEXT);)";

template <typename Number>
std::int64_t stored(Number number) {
  return static_cast<std::int64_t>(number);
}

std::int64_t stored(Timestamp time) { return time.time_since_epoch().count(); }

std::string stored(const std::optional<trail::Position>& position) {
  return position ? position->to_bytes() : "";
}

Timestamp read_time(SqliteRow& row) { return Timestamp{Duration{row.integer()}}; }

std::optional<trail::Position> read_position(SqliteRow& row) {
  const std::string bytes = row.bytes();
  if (bytes.empty()) return std::nullopt;
  return trail::Position::from_bytes(bytes);
}

Group read_group(SqliteRow row) {
  Group group{.name = GroupName{row.bytes()},
              .kind = static_cast<GroupKind>(row.integer()),
              .id = static_cast<std::uint64_t>(row.integer())};
  if (const std::string input = row.bytes(); !input.empty()) group.input = trail::Name{input};
  group.start = {row.bytes()};
  group.is_task = row.integer() != 0;
  group.status = {.phase = static_cast<Phase>(row.integer()),
                  .process_id = row.integer(),
                  .started = read_time(row),
                  .note = row.bytes(),
                  .checkpoint = {.updated = read_time(row),
                                 .lag = Duration{row.integer()},
                                 .csn = row.bytes(),
                                 .commit_time = read_time(row),
                                 .read = read_position(row),
                                 .written = read_position(row)}};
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
  file_.run("INSERT OR IGNORE INTO home VALUES (1, ?, ?)",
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
  file_.run(
      "INSERT INTO groups (name, kind, id, input, start, is_task, updated) VALUES (?, ?, ?, ?, ?, "
      "?, ?)",
      {group.name.text(), stored(group.kind), stored(group.id), group.input.text(),
       Blob{group.start.bytes}, stored(group.is_task), stored(wall_clock())});
}

void Catalog::save_status(const GroupName& name, const Status& status) {
  const Checkpoint& checkpoint = status.checkpoint;
  file_.run(
      "UPDATE groups SET (phase, process_id, started, note, updated, lag, csn, commit_time, read, "
      "written) = (?, ?, ?, ?, ?, ?, ?, ?, ?, ?) WHERE name = ?",
      {stored(status.phase), status.process_id, stored(status.started), status.note,
       stored(checkpoint.updated), checkpoint.lag.count(), checkpoint.csn,
       stored(checkpoint.commit_time), Blob{stored(checkpoint.read)},
       Blob{stored(checkpoint.written)}, name.text()});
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

std::vector<Peer> Catalog::peers() {
  std::vector<Peer> found;
  file_.run("SELECT * FROM peers ORDER BY name", {}, [&](SqliteRow row) {
    found.push_back({row.bytes(), row.bytes(), row.bytes(), row.bytes()});
  });
  return found;
}

void Catalog::save(const Peer& peer) {
  file_.run("INSERT OR REPLACE INTO peers VALUES (?, ?, ?, ?)",
            {peer.name, peer.trails, peer.secret_hash, peer.fingerprint});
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

void Catalog::save_receiver(const std::string& address, const std::string& fingerprint) {
  file_.run("INSERT OR REPLACE INTO receivers VALUES (?, ?)", {address, fingerprint});
}

}  // namespace trailspan::home
