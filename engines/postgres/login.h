// Opens a libpq connection, and tells a server that is away from one that refuses us.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "common/model/database_address.h"

struct pg_conn;

namespace trailspan::postgres {

enum class Protocol : std::uint8_t { sql, replication };

struct Finish {
  void operator()(pg_conn* connection) const noexcept;
};
using RawConnection = std::unique_ptr<pg_conn, Finish>;

RawConnection log_in(const DatabaseAddress& address, const std::string& application,
                     Protocol protocol);

}  // namespace trailspan::postgres
