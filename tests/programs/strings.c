// Spends its time in the functions of which glibc has a variant for each kind of CPU.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "inlining.h"

enum { text_size = 8192, word_count = 64 };

INLINE char letter_at(size_t index) {
  OPAQUE(index);
  return (char)(index % 11 == 10 ? ' ' : 'a' + index * 7 % 26);
}

OUTLINE void fill(char* text, size_t size) {
  memset(text, 0, size);
  for (size_t i = 0; i + 1 < size; ++i) text[i] = letter_at(i);
}

OUTLINE size_t copy_and_compare(char* copy, const char* text, size_t size) {
  memcpy(copy, text, size);
  const size_t equal = memcmp(copy, text, size) == 0;
  memmove(copy + 1, copy, size - 1);
  return equal;
}

OUTLINE size_t search(const char* text) {
  return strlen(text) + strcspn(text, "xyz") + (size_t)(strrchr(text, ' ') - text);
}

OUTLINE int compare_words(const void* a, const void* b) {
  return strncmp(*(const char* const*)a, *(const char* const*)b, 10);
}

OUTLINE size_t sort_words(const char* text) {
  const char* words[word_count];
  for (size_t i = 0; i < word_count; ++i) words[i] = text + i * 11;
  qsort((void*)words, word_count, sizeof words[0], compare_words);
  return (size_t)words[0][0];
}

// Rounded, since the variants may differ in the last bit.
OUTLINE size_t measure(size_t size) {
  return (size_t)floor(100 * log((double)size) + sin((double)size));
}

int main(void) {
  static char text[text_size];
  static char copy[text_size];
  size_t size = text_size;
  OPAQUE(size);
  fill(text, size);
  size_t sum = sort_words(text);
  for (size_t part = 16; part <= size; part *= 2) {
    sum += copy_and_compare(copy, text, part) + search(text + part / 2) + measure(part);
  }
  printf("%zu\n", sum);
  return 0;
}
