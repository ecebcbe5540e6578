#pragma once

namespace samegrind {

/// From now on SIGINT, SIGTERM and SIGHUP do not end this process at once: supervisors stop their
/// children first, which are in process groups of their own and so miss a terminal's signal.
void catch_interrupts();

/// The first signal that was caught, or 0.
int interrupt_signal();

/// Readable once a signal has been caught; -1 before `catch_interrupts`.
int interrupt_fd();

}  // namespace samegrind
