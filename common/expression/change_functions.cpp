// Functions that tell about a change, beyond the row that it leaves. A table's rows alone cannot
// give their results again.
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>

#include "common/base/text.h"
#include "common/expression/date_format.h"
#include "common/expression/functions.h"
#include "common/expression/user_tokens.h"

namespace trailspan::expression {
namespace {

template <std::span<const Cell> Frame::* kImage>
Term image(const Call& call) {
  Inputs own;
  Term term = compile(call.operand(0), call.scope, own);
  if (!term.copies || term.copies->image != nullptr) {
    throw call.operand(0).error({.failed = fmt::format("{} takes only a column", call.node.text),
                                 .remedy = "Use it on each column by itself."});
  }
  call.inputs.is_repeatable = false;
  if (kImage == &Frame::before) call.inputs.old_columns.merge(own.columns);
  term.copies->image = kImage;
  term.evaluate = [table = call.scope.table, source = *term.copies](Frame& frame) {
    return Value::of(table->columns[source.column], source.cell(frame), frame.scratch);
  };
  return term;
}

Term token(const Call& call) {
  call.inputs.is_repeatable = false;
  return {Type::text, [name = call.word(0)](Frame& frame) {
            Value last;  // a pump may have set it again
            for (const UserToken& each : decode_tokens(frame.tokens)) {
              if (equal_ignoring_case(each.name, name)) last = Value{each.text};
            }
            return last;
          }};
}

// What a fact is read from.
struct Facts {
  const Table& table;
  const std::string& group;
  Frame& frame;

  [[nodiscard]] const Occasion& occasion() const { return *frame.occasion; }
  [[nodiscard]] Value made(std::string text) const {
    return Value{frame.scratch.keep(std::move(text))};
  }
};

Value unless_empty(std::string_view text) { return text.empty() ? Value{} : Value{text}; }

Value operation(const Facts& facts) {
  const Frame& frame = facts.frame;
  if (frame.before.empty() || frame.after.empty())
    return Value{frame.before.empty() ? "INSERT" : "DELETE"};
  const bool moves = std::ranges::any_of(facts.table.key, [&](std::size_t column) {
    return frame.before[column].sent() && frame.before[column] != frame.after[column];
  });
  return Value{moves ? "PK UPDATE" : "SQL COMPUPDATE"};
}

Value commit_time(const Facts& facts) {
  return facts.made(DateFormat::standard().write(facts.occasion().commit_time));
}

Value transaction_id(const Facts& facts) { return unless_empty(facts.occasion().transaction_id); }

Value host_name(const Facts& facts) {
  std::array<char, HOST_NAME_MAX + 1> name{};
  gethostname(name.data(), HOST_NAME_MAX);
  return facts.made(name.data());
}

struct Fact {
  std::string_view category;
  std::string_view name;
  Value (*read)(const Facts&);
  bool is_repeatable = false;
  Type type = Type::text;
};

constexpr std::string_view kLastError = "LASTERR";

constexpr auto kFacts = std::to_array<Fact>({
    {"GGHEADER", "OPTYPE", operation},
    {"GGHEADER", "BEFOREAFTERINDICATOR",
     [](const Facts& facts) { return Value{facts.frame.reads_before ? "BEFORE" : "AFTER"}; }},
    {"GGHEADER", "COMMITTIMESTAMP", commit_time},
    {"GGHEADER", "TABLENAME",
     [](const Facts& facts) { return facts.made(facts.table.name.text()); }, true},
    {"TRANSACTION", "CSN", [](const Facts& facts) { return unless_empty(facts.occasion().csn); }},
    {"TRANSACTION", "XID", transaction_id},
    {"TRANSACTION", "TRANSACTIONID", transaction_id},
    {"TRANSACTION", "TIMESTAMP", commit_time},
    {"GGENVIRONMENT", "GROUPNAME", [](const Facts& facts) { return unless_empty(facts.group); }},
    {"GGENVIRONMENT", "HOSTNAME", host_name},
    {kLastError, "OPTYPE", operation},
    {kLastError, "DBERRNUM",
     [](const Facts& facts) { return Value{std::int64_t{facts.occasion().error->number}}; }, false,
     Type::integer},
    {kLastError, "DBERRMSG",
     [](const Facts& facts) { return unless_empty(facts.occasion().error->message); }},
    {kLastError, "SQLSTATE",
     [](const Facts& facts) { return unless_empty(facts.occasion().error->sqlstate); }},
    {kLastError, "ERRTYPE",
     [](const Facts& facts) {
       return Value{facts.occasion().error->is_of_mapping ? "MAP" : "DB"};
     }},
});

const Fact& find_fact(const Call& call) {
  const std::vector<std::string_view> categories{"GGHEADER", "TRANSACTION", "GGENVIRONMENT",
                                                 kLastError};
  const std::string_view category = categories[call.choice(0, categories)];
  std::vector<std::string_view> names;
  for (const Fact& each : kFacts) {
    if (each.category == category) names.push_back(each.name);
  }
  return *(std::ranges::find(kFacts, category, &Fact::category) + call.choice(1, names));
}

Term environment(const Call& call) {
  const Fact& fact = find_fact(call);
  if (!fact.is_repeatable) call.inputs.is_repeatable = false;
  return {fact.type, [&fact, table = call.scope.table, group = call.scope.group](Frame& frame) {
            if (fact.category == kLastError && !frame.occasion->error) return Value{};
            return fact.read({*table, group, frame});
          }};
}

constexpr auto kFunctions = std::to_array<Function>({
    {"@BEFORE",
     "(column)",
     {1},
     image<&Frame::before>,
     "What the column held before the change; NULL for an insert."},
    {"@AFTER",
     "(column)",
     {1},
     image<&Frame::after>,
     "What it holds after the change; NULL for a delete."},
    {"@TOKEN",
     "('name')",
     {1},
     token,
     "The text that TOKENS has stored with the change under that name, or NULL."},
    {"@GETENV",
     "('category', 'name')",
     {2},
     environment,
     "A fact about the change, its transaction, the group, or the error that it has met."},
});

}  // namespace

std::span<const Function> change_functions() { return kFunctions; }

}  // namespace trailspan::expression
