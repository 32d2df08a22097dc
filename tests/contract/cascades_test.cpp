// What foreign keys do to children arrives, whether or not the source logs it.
#include "tests/contract/engine_pair.h"
#include "tests/support/bank.h"

namespace trailspan::test {
namespace {

const std::vector<std::string> kFamily{"parent", "child", "grandchild", "friend", "tree"};

struct Family : EnginePair {
  Family() {
    pipeline.on_both(R"(
      CREATE TABLE parent (id INTEGER PRIMARY KEY);
      CREATE TABLE child (parent INTEGER, n INTEGER, PRIMARY KEY (parent, n),
        FOREIGN KEY (parent) REFERENCES parent (id) ON DELETE CASCADE ON UPDATE CASCADE);
      CREATE TABLE grandchild (parent INTEGER, n INTEGER, note VARCHAR(9),
        FOREIGN KEY (parent, n) REFERENCES child (parent, n) ON DELETE CASCADE ON UPDATE CASCADE);
      CREATE TABLE friend (id INTEGER PRIMARY KEY, parent INTEGER,
        FOREIGN KEY (parent) REFERENCES parent (id) ON DELETE SET NULL ON UPDATE SET NULL);
      CREATE TABLE tree (id INTEGER PRIMARY KEY, up INTEGER, FOREIGN KEY (up) REFERENCES tree (id) ON DELETE CASCADE))");
  }

  void fill() {
    source->execute(R"(
      INSERT INTO parent VALUES (1), (2), (3), (4);
      INSERT INTO child VALUES (1, 1), (1, 2), (2, 1), (3, 1);
      INSERT INTO grandchild VALUES (1, 1, 'a'), (1, 1, 'a'), (1, 2, 'b'), (2, 1, 'c'), (3, 1, 'd'), (NULL, 1, 'e');
      INSERT INTO friend VALUES (1, 1), (2, 2), (3, 3);
      INSERT INTO tree VALUES (1, NULL), (2, 1), (3, 2), (4, 2), (5, NULL))");
  }
};

TEST_CASE_METHOD(Family, "deletes, new keys and NULLs cascade through every generation") {
  pipeline.start();
  fill();
  // More children than a target returns at once.
  if (is_mysql(source_engine))
    source->execute(with_numbers(5100) + "INSERT INTO child SELECT 4, i FROM n");
  source->execute(
      "BEGIN; DELETE FROM parent WHERE id IN (1, 4); INSERT INTO parent VALUES (1); INSERT INTO "
      "child VALUES (1, 1);"
      "UPDATE parent SET id = 20 WHERE id = 2; DELETE FROM tree WHERE id = 1; COMMIT");
  CHECK(pipeline.difference(kFamily) == kEqual);
  CHECK(target->rows("grandchild") == Rows{"20|1|c", "3|1|d", "<null>|1|e"});
  if (!is_mysql(source_engine)) return;

  source->execute(
      "SET foreign_key_checks = 0; DELETE FROM parent WHERE id = 3; SET foreign_key_checks = 1");
  CHECK(pipeline.difference(kFamily) == kEqual);
  CHECK(target->rows("child").size() == 3);
  CHECK_THAT(home.failing_command("UNDO EXTRACT ext, BEGIN 2001-01-01"),
             Contains("has cascaded to it"));
}

TEST_CASE_METHOD(Family, "a cascade that cannot be followed stops the replicat") {
  if (!is_mysql(source_engine)) return;  // the source logs its cascades
  const std::string hidden = fmt::format("EXCLUDE {}.child\n", source->schema());
  if (GENERATE(true, false)) {
    pipeline.options().tables = fmt::format("TABLE{}TABLE {}.*;", hidden, source->schema());
  } else {
    pipeline.options().maps = "MAP" + hidden + map("*", "*");
  }
  pipeline.start();
  fill();
  source->execute("DELETE FROM parent WHERE id = 1");
  CHECK_THAT(home.await_abend("rep"),
             Contains("grandchild changed without being logged") && Contains("LOAD"));
  home.command(fmt::format("LOAD REPLICAT rep, TABLE {}.grandchild", source->schema()));
  CHECK(pipeline.difference({"parent", "grandchild", "friend"}) == kEqual);
}

TEST_CASE_METHOD(Family, "a load ends while cascades go on") {
  if (!is_mysql(source_engine)) return;  // the source logs its cascades
  fill();
  source->execute(with_numbers(30'000) + "INSERT INTO child SELECT 4, i FROM n");
  pipeline.add();
  Subprocess load{home.ggsci_launch("START EXTRACT *\nLOAD REPLICAT rep")};
  int id = 100;
  wait_until("the load has ended", [&] {
    for (const int last = id + 10; id < last; ++id) {
      source->execute(
          fmt::format("INSERT INTO parent VALUES ({0}); INSERT INTO child VALUES ({0}, 1); INSERT "
                      "INTO grandchild VALUES "
                      "({0}, 1, 'x'); DELETE FROM parent WHERE id = {0} - 2",
                      id));
    }
    return !load.is_running();
  });
  CHECK(load.finish().status == 0);
  CHECK(pipeline.difference(kFamily) == kEqual);
}

}  // namespace
}  // namespace trailspan::test
