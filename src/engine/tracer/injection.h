// Has a stopped task do something of the tracer's choosing. In both functions, `stopped` are its
// registers just past a system call's instruction, and the caller must put them back.
//
// Valgrind forks and executes with its lock held and between two blocks of the program, just as it
// serves a client request, so at those calls its routines find all in order. The program itself
// runs no instruction for any of this.
#pragma once

#include <functional>
#include <initializer_list>
#include <string_view>

#include "engine/tracer/task.h"

namespace samegrind::tracer {

/// Calls `void routine(const char* text, 0)` of the profiler. `watch` is shown the registers at
/// each system call that it makes.
void call_routine(const Task& task, const user_regs_struct& stopped, uint64_t routine,
                  std::string_view text = "",
                  const std::function<void(const user_regs_struct&)>& watch = nullptr);

/// Returns the result of that system call. A `path` becomes its first argument.
int64_t make_call(const Task& task, const user_regs_struct& stopped, long number,
                  std::initializer_list<uint64_t> arguments, const std::string& path = "");

}  // namespace samegrind::tracer
