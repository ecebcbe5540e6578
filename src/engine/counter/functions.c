// Names and lines, as Callgrind gives them.
#include "engine/counter/counter.h"
// Valgrind's headers need that one first.
#include <pub_tool_debuginfo.h>
#include <pub_tool_hashtable.h>
#include <pub_tool_libcprint.h>
#include <pub_tool_oset.h>
#include <pub_tool_seqmatch.h>

// Valgrind's core has these, but does not declare them for tools.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming,cert-dcl37-c,cert-dcl51-cpp)
Addr VG_(redir_do_lookup)(Addr address, Bool* is_wrapped);
typedef void AddLine(DebugInfo* object, UInt file, Addr start, Addr end, Int line, Int entry);
AddLine __real_vgModuleLocal_addLineInfo, __wrap_vgModuleLocal_addLineInfo;

/// The core joins a range of addresses to the one before if their lines have the same number, even
/// in different files. An earlier range, given once more, keeps the two apart.
void __wrap_vgModuleLocal_addLineInfo(DebugInfo* object, UInt file, Addr start, Addr end, Int line,
                                      Int entry) {
  static struct {
    DebugInfo* object;
    UInt file;
    Addr start, end;
    Int line;
  } last, earlier;
  if (start == end) return;
  if (line == last.line && file != last.file && start == last.end && earlier.object == object)
    __real_vgModuleLocal_addLineInfo(object, earlier.file, earlier.start, earlier.end, earlier.line,
                                     entry);
  __real_vgModuleLocal_addLineInfo(object, file, start, end, line, entry);
  if (line != last.line) earlier = last;
  last = (__typeof__(last)){object, file, start, end, line};
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming,cert-dcl37-c,cert-dcl51-cpp)

static OSet *object_names, *file_names, *function_names, *functions;

static struct Trigger {
  const HChar* pattern;
  UInt trigger;
  struct Trigger* next;
} * triggers;

void add_trigger(const HChar* pattern, UInt trigger) {
  struct Trigger* added = VG_(malloc)("trigger", sizeof *added);
  *added = (struct Trigger){pattern, trigger, triggers};
  triggers = added;
}

static Word compare_names(const void* a, const void* b) {
  return a == b ? 0 : VG_(strcmp)(((const Name*)a)->text, ((const Name*)b)->text);
}

static Word compare_functions(const void* a, const void* b) {
  const Function* first = a;
  const Function* second = b;
  if (first->object != second->object) return compare_names(first->object, second->object);
  return first->name != second->name ? compare_names(first->name, second->name)
                                     : compare_names(first->file, second->file);
}

/// The element that equals the key, which is copied if there is none.
static void* interned(OSet** set, OSetCmp_t compare, const void* key, SizeT size, Bool* is_new) {
  if (*set == NULL) *set = VG_(OSetGen_Create)(0, compare, VG_(malloc), "set", VG_(free));
  void* element = VG_(OSetGen_Lookup)(*set, key);
  *is_new = element == NULL;
  if (element != NULL) return element;
  element = VG_(memcpy)(VG_(OSetGen_AllocNode)(*set, size), key, size);
  VG_(OSetGen_Insert)(*set, element);
  return element;
}

static Name* name_among(OSet** set, const HChar* text) {
  Bool is_new = False;
  Name* name = interned(set, compare_names, &(Name){text}, sizeof(Name), &is_new);
  if (is_new) name->text = VG_(strdup)("name", text);
  return name;
}

/// What the core gave for the last instruction, which is mostly the same for the next.
static struct {
  const HChar *folder, *file;
  Name* name;
} last_file;

/// Null if the address has no line.
static Name* file_at(Addr address, UInt* line) {
  const HChar* file = NULL;
  const HChar* folder = NULL;
  if (!VG_(get_filename_linenum)(VG_(current_DiEpoch)(), address, &file, &folder, line))
    return NULL;
  if (file == last_file.file && folder == last_file.folder) return last_file.name;
  HChar path[VG_(strlen)(folder) + VG_(strlen)(file) + 2];
  VG_(strcpy)(path, file[0] == '/' ? "" : folder);
  VG_(strcat)(VG_(strcat)(path, path[0] == '\0' ? "" : "/"), file);
  last_file = (__typeof__(last_file)){folder, file, name_among(&file_names, path)};
  return last_file.name;
}

Bool is_entry(Addr address) {
  const HChar* name = NULL;
  return VG_(get_fnname_if_entry)(VG_(current_DiEpoch)(), address, &name);
}

Addr redirected(Addr address) { return VG_(redir_do_lookup)(address, NULL); }

/// Null if no symbol covers the address. Otherwise `start` becomes the symbol's.
static Name* symbol_at(Addr* start) {
  const HChar* text = NULL;
  if (VG_(get_fnname_if_entry)(VG_(current_DiEpoch)(), *start, &text))
    return name_among(&function_names, text);
  if (!VG_(get_fnname_w_offset)(VG_(current_DiEpoch)(), *start, &text)) return NULL;
  // As in "parse+26".
  HChar name[VG_(strlen)(text) + 1];
  HChar* plus = VG_(strrchr)(VG_(strcpy)(name, text), '+');
  *start -= VG_(strtoull10)(plus + 1, NULL);
  *plus = '\0';
  return name_among(&function_names, name);
}

/// Each fork asks anew where its calls lead, and the core demangles a name for every answer.
typedef struct Answer {
  /// These two are for Valgrind's hash table. The key is the address.
  struct Answer* next;
  UWord key;
  Function* function;
  Addr start, bias;
} Answer;
static VgHashTable* answers;

static Function* answered(const Answer* answer) {
  Function* function = answer->function;
  // Two symbols may have one name, and a library may come back at another address.
  if (function->start != answer->start || answer->key - answer->start >= function->size)
    function->size = answer->key - answer->start + 1;
  function->start = answer->start;
  function->bias = answer->bias;
  return function;
}

Function* function_at(Addr address, Function* context) {
  if (context != NULL && !context->is_unnamed && address - context->start < context->size)
    return context;
  if (python_place(address) != NULL) return python_place(address)->function;
  if (answers == NULL) answers = VG_(HT_construct)("answers");
  const Answer* known = VG_(HT_lookup)(answers, address);
  if (known != NULL) return answered(known);
  const DebugInfo* object = VG_(find_DebugInfo)(VG_(current_DiEpoch)(), address);
  Addr start = address;
  Function key = {
      .object =
          name_among(&object_names, object != NULL ? VG_(DebugInfo_get_filename)(object) : "???"),
      .name = symbol_at(&start),
      .is_stub = object == NULL && VG_(DebugInfo_sect_kind)(NULL, address) == Vg_SectPLT,
      .bias = object != NULL ? (Addr)VG_(DebugInfo_get_text_bias)(object) : 0};
  if (key.name == NULL) {
    if (context != NULL && context->is_unnamed && context->object == key.object && !key.is_stub &&
        !context->is_stub && context->bias == key.bias)
      return context;
    HChar name[32];
    VG_(sprintf)(name, "%#016lx", address - key.bias);
    key.name = name_among(&function_names, name);
    key.is_unnamed = True;
  }
  UInt line = 0;
  key.file = file_at(start, &line);
  if (key.file == NULL) key.file = name_among(&file_names, "???");
  key.is_resolver = VG_STREQN(19, key.name->text, "_dl_runtime_resolve");

  key.is_own = is_own_path(key.object->text);

  Bool is_new = False;
  Function* function = interned(&functions, compare_functions, &key, sizeof key, &is_new);
  for (const struct Trigger* each = triggers; is_new && each != NULL; each = each->next) {
    if (VG_(string_match)(each->pattern, key.name->text)) function->triggers |= each->trigger;
  }
  const Answer answer = {NULL, address, function, start, key.bias};
  if (!key.is_unnamed) VG_(HT_add_node)
  (answers, VG_(memcpy)(VG_(malloc)("answer", sizeof answer), &answer, sizeof answer));
  return answered(&answer);
}

Function* script_function(const HChar* name, const HChar* file) {
  const Function key = {name_among(&object_names, file), name_among(&file_names, file),
                        name_among(&function_names, name), .is_own = True};
  return interned(&functions, compare_functions, &key, sizeof key, &(Bool){False});
}

Place place_at(Function* function, Addr address) {
  if (python_place(address) != NULL) return *python_place(address);
  Place place = {function, NULL, address - function->bias};
  place.file = file_at(address, &place.line);
  if (place.file == NULL) place = (Place){function, function->file, place.address};
  return place;
}

/// The set may be null.
#define FOR_EACH(Type, element, set)              \
  if ((set) != NULL) VG_(OSetGen_ResetIter)(set); \
  for (Type * element; (set) != NULL && (element = VG_(OSetGen_Next)(set)) != NULL;)  // NOLINT

void mark_own_functions(void) {
  FOR_EACH(Function, function, functions) function->is_own = is_own_path(function->object->text);
}

void rank_functions(void) {
  UInt rank = 0;
  FOR_EACH(Function, function, functions) function->rank = rank++;
}

void forget_numbers(void) {
  FOR_EACH(Name, name, object_names) name->number = 0;
  FOR_EACH(Name, name, file_names) name->number = 0;
  FOR_EACH(Function, function, functions) function->number = 0;
}

void forget_addresses(void) {
  last_file.file = NULL;
  if (answers != NULL) VG_(HT_destruct)(answers, VG_(free));
  answers = NULL;
  FOR_EACH(Function, function, functions) function->size = 0;
}
