#include "engines/mysql/errors.h"

#include <algorithm>
#include <initializer_list>
#include <map>

namespace trailspan::mysql {
namespace {

bool is_one_of(unsigned number, std::initializer_list<unsigned> numbers) {
  return std::ranges::count(numbers, number) > 0;
}

bool is_unreachable(unsigned number) {
  return is_one_of(number,
                   {1053, 1158, 1159, 1160, 1161, 1927, 2002, 2003, 2005, 2006, 2013, 2055, 4031});
}

// A lack of resources, a busy lock, a cancelled query, a table that has changed under a snapshot,
// and a server that is read-only in the middle of a failover.
bool is_passing(unsigned number) {
  return is_unreachable(number) || is_one_of(number, {1021, 1037, 1040, 1041, 1114, 1203, 1205,
                                                      1213, 1226, 1290, 1317, 1412, 1836, 3572});
}

std::string remedy_for(unsigned number) {
  if (number == 1045) return "Check the user and password.";
  if (number == code::kNoSuchDatabase) return "Check the database's name in the URL, or create it.";
  if (is_one_of(number, {1044, 1142, 1143, 1227, 1419}))
    return "Grant this user that privilege; docs/mysql.md lists what is needed.";
  return is_unreachable(number) ? "Check that the server is running and can be reached." : "";
}

// The server gives all broken constraints one state, and many faults of DDL none at all.
std::string common_state(unsigned number, std::string given) {
  static const std::map<unsigned, const char*> kStates{
      {1007, "42P06"}, {1048, "23502"}, {1049, "3F000"}, {1050, "42P07"}, {1051, "42P01"},
      {1054, "42703"}, {1060, "42701"}, {1061, "42P07"}, {1062, "23505"}, {1091, "42704"},
      {1146, "42P01"}, {1265, "22000"}, {1364, "23502"}, {1451, "23503"}, {1452, "23503"},
      {1586, "23505"}, {1826, "42710"}, {3819, "23514"}, {4025, "23514"}};
  const auto found = kStates.find(number);
  return found != kStates.end() ? found->second : std::move(given);
}

}  // namespace

DatabaseError::DatabaseError(std::string failed, unsigned number, std::string state,
                             std::string message)
    : Error{is_passing(number) ? Recovery::retry : Recovery::needs_operator,
            {.failed = std::move(failed),
             .cause = std::move(message),
             .remedy = remedy_for(number)}},
      number_{number},
      state_{common_state(number, std::move(state))} {}

bool DatabaseError::is_about_locks() const { return is_one_of(number_, {1205, 1213, 3572}); }

}  // namespace trailspan::mysql
