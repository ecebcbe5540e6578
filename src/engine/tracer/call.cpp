#include "engine/tracer/call.h"

#include <fcntl.h>

#include <cerrno>
#include <filesystem>

namespace samegrind::tracer {

Call::Call(TracedRun& its_run, Task& caller, const user_regs_struct& registers)
    : run(its_run),
      steering(its_run.steering),
      task(caller),
      process(*caller.process),
      row(system_call(static_cast<long>(registers.orig_rax))),
      now_(registers),
      free_stack_(now_.rsp - red_zone) {
  task.call = PendingCall{now_, &row};
}

uint64_t Call::argument(size_t index) const { return now_.*argument_registers.at(index); }

void Call::set_argument(size_t index, uint64_t value) {
  if (value == argument(index)) return;
  now_.*argument_registers.at(index) = value;
  task.call->is_changed = true;
}

uint64_t Call::place(std::string_view bytes) {
  free_stack_ = (free_stack_ - bytes.size()) / 16 * 16;
  task.write(free_stack_, bytes);
  return free_stack_;
}

std::string Call::absolute_path(const SystemCall::Path& path) const {
  std::filesystem::path named = task.read_path(argument(path.index));
  const int folder = path.after_folder ? int_argument(path.index - 1) : AT_FDCWD;
  if (named.empty()) return "";
  if (named.is_relative())
    named =
        link_target(folder == AT_FDCWD ? task.path_of("cwd") : task.path_of_descriptor(folder)) /
        named;
  return named.lexically_normal();
}

void Call::answer(int64_t result) {
  now_ = task.call->registers;
  now_.orig_rax = no_call;
  now_.rax = static_cast<uint64_t>(result);
  task.call->on_return.clear();
  task.call->is_changed = false;
}

void Call::answer_with(uint64_t address, std::string_view bytes, int64_t result) {
  answer(task.write(address, bytes) ? result : -EFAULT);
}

void Call::answer_if_asked(size_t index, std::string_view bytes, int64_t result) {
  answer_with(argument(index), argument(index) != 0 ? bytes : "", result);
}

void Call::replace(long number, std::initializer_list<uint64_t> arguments) {
  now_.orig_rax = static_cast<uint64_t>(number);
  size_t index = 0;
  for (const uint64_t value : arguments) set_argument(index++, value);
  task.call->is_changed = true;
}

void Call::on_return(std::function<void(int64_t&)> action) {
  task.call->on_return.push_back(std::move(action));
}

void Call::commit() {
  if (task.call->is_changed || is_taken()) task.set_registers(now_);
  if (!task.call->is_changed && task.call->on_return.empty()) task.call.reset();
}

user_regs_struct to_call_again(user_regs_struct registers) {
  registers.rip -= length_of_syscall;
  registers.rax = registers.orig_rax;
  registers.orig_rax = no_call;
  return registers;
}

void finish_call(Task& task) {
  auto result = static_cast<int64_t>(task.registers().rax);
  for (const auto& action : task.call->on_return) action(result);
  user_regs_struct registers = task.call->registers;
  registers.rax = static_cast<uint64_t>(result);
  task.set_registers(task.call->again ? to_call_again(registers) : registers);
  task.call.reset();
}

}  // namespace samegrind::tracer
