// Writes Callgrind's format. Functions stand in the order of their names, and each address once.
#include "engine/counter/counter.h"
// Valgrind's headers need that one first.
#include <pub_tool_clientstate.h>
#include <pub_tool_libcassert.h>
#include <pub_tool_libcfile.h>
#include <pub_tool_libcprint.h>
#include <pub_tool_libcproc.h>
#include <pub_tool_options.h>
#include <pub_tool_threadstate.h>
#include <pub_tool_vki.h>
#include <pub_tool_xarray.h>

/// A count at one place.
typedef struct {
  const Place* place;
  UInt count;
} Entry;

typedef struct {
  VgFile* file;
  const ULong* counts;
  /// What a reader now takes for granted. The last two are those of the last cost line.
  const Function* function;
  const Name* source;
  Addr address;
  UInt line;
} Writer;

static UInt dumps_made;
static UInt names_written;

static const Edge* edge_at(const Entry* entry) {
  return meanings[entry->count].length == 0 ? meanings[entry->count].edge : NULL;
}

#define ORDER_BY(a, b) \
  if ((a) != (b)) return (a) < (b) ? -1 : 1

static Int compare_places(const Place* a, const Place* b) {
  ORDER_BY(a->function->rank, b->function->rank);
  ORDER_BY(a->address, b->address);
  return 0;
}

/// An instruction's own costs come before its calls.
static Int compare_entries(const void* a, const void* b) {
  const Int order = compare_places(((const Entry*)a)->place, ((const Entry*)b)->place);
  if (order != 0) return order;
  ORDER_BY(edge_at(a) != NULL, edge_at(b) != NULL);
  return edge_at(a) != NULL ? compare_places(&edge_at(a)->to, &edge_at(b)->to) : 0;
}

/// A call that has cost nothing yet is left for the part in which it does.
static XArray* entries_of(const ULong* counts) {
  XArray* entries = VG_(newXA)(VG_(malloc), "entries", VG_(free), sizeof(Entry));
  for (UInt count = EVENTS; count < counts_in_use; ++count) {
    if (LIKELY(counts[count] == 0)) continue;
    while (meanings[count].places == NULL) --count;
    const Meaning* meaning = &meanings[count];
    for (UInt i = 0; i < meaning->length; ++i)
      VG_(addToXA)(entries, &(Entry){meaning->places + i, count});
    if (meaning->length != 0) continue;
    if (counts[count + (meaning->edge->kind == TO_FUNCTION)] != 0)
      VG_(addToXA)(entries, &(Entry){meaning->edge->site->place, count});
    count += EVENTS;
  }
  VG_(setCmpFnXA)(entries, compare_entries);
  VG_(sortXA)(entries);
  return entries;
}

static void write_numbered(const Writer* writer, const HChar* key, UInt* number, const Name* name) {
  if (*number != 0) {
    VG_(fprintf)(writer->file, "%s=(%u)\n", key, *number);
  } else {
    VG_(fprintf)(writer->file, "%s=(%u) %s\n", key, *number = ++names_written, name->text);
  }
}

static void write_name(const Writer* writer, const HChar* key, Name* name) {
  write_numbered(writer, key, &name->number, name);
}

static void write_position(const Writer* writer, const Place* place) {
  const Long bytes = (Long)(place->address - writer->address);
  const Int lines = (Int)(place->line - writer->line);
  if (writer->address == 0 || bytes < 0 || bytes > 99) {
    VG_(fprintf)(writer->file, "%#lx %u", place->address, place->line);
  } else {
    VG_(fprintf)(writer->file, lines < 0 ? "+%lld %d" : "+%lld +%d", bytes, lines);
  }
}

static void write_costs(const Writer* writer, const ULong* costs) {
  UInt events = options.events;
  while (events > 1 && costs[events - 1] == 0) --events;
  for (UInt event = 0; event < events; ++event) VG_(fprintf)(writer->file, " %llu", costs[event]);
  VG_(fprintf)(writer->file, "\n");
}

static void go_to(Writer* writer, const Place* place) {
  Function* function = place->function;
  if (function != writer->function) {
    VG_(fprintf)(writer->file, "\n");
    if (function->object != writer->function->object) write_name(writer, "ob", function->object);
    write_name(writer, "fl", function->file);
    write_numbered(writer, "fn", &function->number, function->name);
    writer->function = function;
    writer->source = function->file;
    writer->address = 0;
  }
  if (place->file != writer->source)
    write_name(writer, place->file == function->file ? "fe" : "fi", place->file);
  writer->source = place->file;
}

/// `sums` has how often it was taken, and then what that has cost.
static void write_edge(const Writer* writer, const Edge* edge, const ULong* sums, ULong executed) {
  Function* to = edge->to.function;
  if (edge->kind == TO_FUNCTION) {
    if (to->object != writer->function->object) write_name(writer, "cob", to->object);
    if (to->file != writer->source) write_name(writer, "cfi", to->file);
    write_numbered(writer, "cfn", &to->number, to->name);
    VG_(fprintf)(writer->file, "calls=%llu ", sums[0]);
  } else {
    if (edge->to.file != writer->source) write_name(writer, "jfi", edge->to.file);
    edge->site->kind == BRANCH ? VG_(fprintf)(writer->file, "jcnd=%llu/%llu ", sums[0], executed)
                               : VG_(fprintf)(writer->file, "jump=%llu ", sums[0]);
  }
  VG_(fprintf)(writer->file, "%#lx %u\n", edge->to.address, edge->to.line);
  write_position(writer, edge->site->place);
  edge->kind == TO_FUNCTION ? write_costs(writer, sums + 1)
                            : (void)VG_(fprintf)(writer->file, "\n");
}

/// Blocks overlap, so several entries may make one line.
static void write_entries(Writer* writer, const Entry* entry, const Entry* end) {
  ULong executed = 0;
  while (entry < end) {
    const Entry* first = entry;
    const Edge* edge = edge_at(first);
    ULong sums[1 + EVENTS] = {0};
    for (; entry < end && compare_entries(first, entry) == 0; ++entry) {
      if (edge == NULL) sums[meanings[entry->count].event] += writer->counts[entry->count];
      for (UInt i = 0; edge != NULL && i <= EVENTS; ++i)
        sums[i] += writer->counts[entry->count + i];
    }
    go_to(writer, first->place);
    if (edge != NULL) {
      write_edge(writer, edge, sums, executed);
      continue;
    }
    write_position(writer, first->place);
    write_costs(writer, sums);
    writer->address = first->place->address;
    writer->line = first->place->line;
    executed = sums[INSTRUCTIONS];
  }
}

static void write_part(VgFile* file, Thread* thread, const HChar* trigger, const HChar* subject) {
  static const HChar* const event_names[EVENTS] = {"Ir",    "sysCount", "Copied",
                                                   "memNs", "sysNs",    "sleepNs"};
  VG_(fprintf)
  (file,
   "\npart: %u\nthread: %ld\n\ndesc: Trigger: %s%s\n\npositions: instr line\nevents:", dumps_made,
   thread - threads, trigger, subject);
  for (UInt event = 0; event < options.events; ++event)
    VG_(fprintf)(file, " %s", event_names[event]);
  settle_calls(thread);
  XArray* entries = entries_of(thread->counts);
  Entry* first = NULL;
  Word size = 0;
  VG_(getContentsXA_UNSAFE)(entries, (void**)&first, &size);
  Writer writer = {file, thread->counts, &(Function){0}};
  ULong summary[EVENTS] = {0};
  for (const Entry* entry = first; entry < first + size; ++entry) {
    if (edge_at(entry) == NULL)
      summary[meanings[entry->count].event] += writer.counts[entry->count];
  }
  VG_(fprintf)(file, "\nsummary:");
  write_costs(&writer, summary);
  write_entries(&writer, first, first + size);
  VG_(fprintf)(file, "\ntotals:");
  write_costs(&writer, summary);
  for (const Entry* entry = first; entry < first + size; ++entry) VG_(memset)
  (thread->counts + entry->count, 0, (edge_at(entry) != NULL ? 1 + EVENTS : 1) * sizeof(ULong));
  VG_(deleteXA)(entries);
}

static HChar* path_of_profile(void) {
  return VG_(expand_file_name)("--callgrind-out-file", options.profile);
}

void dump(Thread* only, const HChar* trigger, const HChar* subject) {
  HChar* path = path_of_profile();
  VgFile* file =
      VG_(fopen)(path, VKI_O_WRONLY | VKI_O_CREAT | (dumps_made == 0 ? VKI_O_TRUNC : VKI_O_APPEND),
                 VKI_S_IRUSR | VKI_S_IWUSR);
  if (file == NULL) {
    VG_(fmsg)("cannot write %s\n", path);
    VG_(exit)(1);
  }
  if (dumps_made++ == 0) {
    VG_(fprintf)
    (file,
     "# callgrind format\nversion: 1\ncreator: samegrind-counter\npid: "
     "%d\ncmd:  %s",
     VG_(getpid)(), VG_(args_the_exename));
    for (Word i = 0; i < VG_(sizeXA)(VG_(args_for_client)); ++i)
      VG_(fprintf)(file, " %s", *(const HChar**)VG_(indexXA)(VG_(args_for_client), i));
  }
  rank_functions();
  if (options.follows_goroutines) merge_threads();
  for (Thread* thread = threads; thread < threads + VG_N_THREADS; ++thread) {
    const Bool is_wanted =
        options.follows_goroutines ? thread - threads == 1 : only == NULL || thread == only;
    if (thread->counts != NULL && is_wanted) write_part(file, thread, trigger, subject);
  }
  VG_(fclose)(file);
  VG_(free)(path);
}

void forget_profile(void) {
  dumps_made = names_written = 0;
  forget_numbers();
}

void keep_profile_through_exec(void) {
  const HChar* path = path_of_profile();
  HChar kept[VG_(strlen)(path) + 32];
  struct vg_stat status;
  UInt number = 0;
  // model/tracer_log.h has this mark too.
  do VG_(sprintf)(kept, "%s.before-exec-%u", path, ++number);
  while (!sr_isError(VG_(stat)(kept, &status)));
  VG_(rename)(path, kept);
}
