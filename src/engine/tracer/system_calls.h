// What the tracer knows of each system call. It stands in one table, in system_calls.cpp. The
// seccomp filter, the handlers that a stopped call goes through and the scheduler's view of it all
// follow from its row.
#pragma once

#include <linux/filter.h>

#include <optional>
#include <vector>

#include "engine/tracer/steering.h"

namespace samegrind::tracer {

class Call;

struct SystemCall {
  /// What it may put its task to sleep for.
  enum class WaitsFor {
    /// It is harmless: it can neither put a task to sleep nor wake one.
    nothing,
    /// A child, or the end of the other threads.
    family,
    sleep_to_end,
    signal,
    futex,
    file_lock,
    /// The one in its first argument; those in a list as `poll` has it; those in `select`'s sets.
    descriptor,
    descriptor_list,
    descriptor_sets,
    anything,
  };
  /// Whose sleep it may end.
  enum class Wakes { nobody, on_descriptors, on_futexes, anyone };

  enum class Trait {
    /// It is stopped even if no handler needs it.
    always_stops,
    /// Its handlers do not stop it until `widen_filter` is called.
    on_demand,
    /// The profiler makes it for itself all the time. It takes no argument, so the first can carry
    /// a mark with which it passes the filter: the call's number, with its bytes reversed.
    markable,
    executes,
    /// If its path is a link, it changes what that leads to.
    follows_links,
    /// A result of 0 means that there was nothing to do yet.
    polls,
    /// It nearly always returns at once. Only the scheduler's speed depends on this.
    quick,
    /// When the profiler makes it for itself, the task's turn is over; or also its time slice.
    ends_turn,
    ends_slice,
  };

  struct Path {
    /// To alter is to change a file's attributes or length, or to give it another name. A call that
    /// opens has its flags next, and one that makes a link has the link's target first.
    enum class Use { looks, opens, makes, makes_link, alters, removes };
    size_t index;
    Use use;
    /// Whether the argument before it is the descriptor of a folder.
    bool after_folder = false;
  };

  /// An argument that names a process, a thread or a process group.
  struct Id {
    size_t index;
  };

  struct Timeout {
    /// The last three are a `timespec` too: a point in time, or one if the second argument says so.
    enum class Form { in_milliseconds, in_timeval, in_timespec, deadline, by_flags, by_operation };
    size_t index;
    Form form;
    /// The call's result when the time is up.
    int64_t timed_out = 0;
    /// The argument through which it tells how much time was left.
    std::optional<size_t> rest;
  };

  /// With this value in this argument, the call is never stopped.
  struct PassesWith {
    size_t index;
    uint32_t value;
  };

  struct Handler {
    /// The profiler also makes calls for itself.
    enum class Caller { program, profiler, both };
    bool (*is_needed)(const Steering&);
    void (*apply)(Call&);
    Caller caller = Caller::program;
  };

  [[nodiscard]] bool is(Trait trait) const { return (traits & mask_of(trait)) != 0; }

  long number = -1;
  WaitsFor waits_for = WaitsFor::anything;
  Wakes wakes = Wakes::on_descriptors;
  uint32_t traits = 0;
  std::vector<Path> paths;
  std::vector<Id> ids;
  std::optional<Timeout> timeout;
  std::optional<PassesWith> passes_with;
  /// In their order.
  std::vector<Handler> handlers;
};

/// In the order of their numbers.
const std::vector<SystemCall>& system_calls();
/// For a call that the table lacks, a row that assumes the worst.
const SystemCall& system_call(long number);

/// Gives the call to each of its handlers that is needed, until one has taken it.
void handle(Call& call);

/// The seccomp filter, which lets every call pass that neither a handler nor the scheduler needs.
std::vector<sock_filter> filter_for(const Steering& steering);
/// For this process and all its descendants. Throws if the kernel refuses.
void install_filter(const Steering& steering);
/// Has a traced process add the `on_demand` calls to its own filter, and then make its call anew.
void widen_filter(Call& call);

}  // namespace samegrind::tracer
