// Its work lies in a static initialiser.
volatile int sink;

struct Table {
  __attribute__((always_inline)) Table() {
    for (int i = 0; i < 8; ++i) sink = i;
  }
} table;

int main() {}
