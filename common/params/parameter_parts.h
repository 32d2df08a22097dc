// The parts of the parameter table, and what their readers share.
#pragma once

#include "common/params/parameters.h"

namespace trailspan::params {

std::span<const Parameter> group_parameters();
std::span<const Parameter> writer_parameters();
std::span<const Parameter> two_site_parameters();
std::span<const Parameter> ddl_parameters();
std::span<const Parameter> manager_parameters();
std::span<const Parameter> inert_parameters();

inline void nothing(Cursor& /*in*/, Settings& /*settings*/) {}

template <bool Settings::* kSwitch, bool kValue>
void set_flag(Cursor& /*in*/, Settings& settings) {
  settings.*kSwitch = kValue;
}

// Says of the word that was taken last that it changes nothing.
void note_no_effect(const Cursor& in, Settings& settings, std::string_view why);

// Takes the options, with their values, that only tune another product's own database. Those in
// `secret` have a password.
void skip_tuning(Cursor& in, Settings& settings, std::initializer_list<std::string_view> plain,
                 std::initializer_list<std::string_view> with_value,
                 std::initializer_list<std::string_view> secret = {});

}  // namespace trailspan::params
