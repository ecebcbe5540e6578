// Follows the word that model/choice_words.h describes. This is C.
#pragma once

/// Takes that word away. engine/preload/start.c calls it before `main`.
void samegrind_take_choice(int* count, char** words);
/// What follows "HARNESS:"; null if the word is for another harness, or there is none.
const char* samegrind_choice_for(const char* harness);
/// For each case that the harness comes to, in its order.
int samegrind_is_chosen(const char* harness, const char* name);
/// Whether a case that is not chosen is to run all the same, since the chosen one needs it.
int samegrind_runs_earlier(const char* harness);
