// The programs of this folder each have one planted flake. The first line gives its source and the
// function that decides; "decides" marks the line. `work` only pays for the decision.
#pragma once

#define OUTLINE __attribute__((noinline))

static volatile unsigned long sink;

static OUTLINE void work(void) {
  for (unsigned long i = 0; i < 200; ++i) sink += i;
}
