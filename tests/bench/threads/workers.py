"""Three threads that take jobs from one list, and sleep between them."""

import _thread
import time

jobs = [200 * n for n in range(30)]
sums: list[int] = []


def work(done: _thread.LockType) -> None:
    while jobs:
        sums.append(sum(range(jobs.pop())))
        time.sleep(0.001)
    done.release()


locks = [_thread.allocate_lock() for _ in range(3)]
for lock in locks:
    lock.acquire()
    _thread.start_new_thread(work, (lock,))
for lock in locks:
    lock.acquire()
print(sum(sums))
