// The program that the manual's examples speak of: it counts the words of a file.
#include <ctype.h>
#include <stdio.h>

__attribute__((noinline)) static int parse_words(FILE* file) {
  int words = 0;
  for (int c = 0, before = ' '; (c = getc(file)) != EOF; before = c)
    words += isspace(before) && !isspace(c);
  return words;
}

int main(int argc, char** argv) {
  FILE* file = argc > 1 ? fopen(argv[1], "r") : stdin;
  if (file == NULL) return 1;
  printf("%d\n", parse_words(file));
  return fclose(file);
}
