/* What the harness and a worker say to each other. A greeting shows that both come from the same
 * sources, so structs go as they are. Tensors never do: they lie in the arena, a segment of shared
 * memory. */
#ifndef RB_WIRE_PROTOCOL_H
#define RB_WIRE_PROTOCOL_H

#include <linux/limits.h>
#include <rnnbench.h>
#include <sys/types.h>

/* The descriptor that a worker starts with. An interpreter preloads the worker's library through
 * the second, because LD_PRELOAD cannot hold a path with a space or a colon. */
enum { RB_CHANNEL_FD = 3, RB_LIBRARY_FD = 4 };

/* In place of a worker's CPUs: it is the user's own process, for a debugger or a profiler. */
#define RB_FOREGROUND "foreground"

/* Set in the environment of the worker whose pages are counted. It then gets no huge pages, which
 * would make a partly used region look fuller on some machines than on others. */
#define RB_SMALL_PAGES "RNNBENCH_SMALL_PAGES"

/* Set in the environment of a worker that runs under an emulator, or another wrapper. */
#define RB_HAS_RUNNER "RNNBENCH_HAS_RUNNER"

/* Room for the name of a code path. */
enum { RB_PATH_NAME_BYTES = 32 };

/* The most calls in one timed round. */
enum { RB_MOST_CALLS = 1 << 18 };

/* A worker holds at most this many contexts, each with an arena of its own. */
enum { RB_MOST_CONTEXTS = 2 };

/* Between calls, a busy worker sends a heartbeat this often. */
#define RB_HEARTBEAT_SECONDS 0.05

enum rb_op {
    RB_OP_OPEN,
    RB_OP_PLAN,
    RB_OP_BIND, /* Followed by its bindings. */
    RB_OP_WEIGHTS,
    RB_OP_FORWARD,
    RB_OP_BACKWARD,
    RB_OP_REPEAT,         /* Untimed calls. */
    RB_OP_TOGETHER,       /* Plan, weights and such calls on both contexts at once. */
    RB_OP_ROUND,          /* Its reply is followed by a struct rb_call_time for each timed call. */
    RB_OP_END_BUSY_CALLS, /* Ends the calls of a round that stays busy. */
    RB_OP_REPORT,         /* The report alone. */
    RB_OP_MEASURE,
    RB_OP_SAMPLES, /* See wire/samples.h. */
    RB_OP_CLOSE,
    /* Followed by the new worker's CPUs, in words, and by a channel, on which it sends its pid and
     * then a reply. */
    RB_OP_FORK,
    RB_OP_EXIT, /* It has no reply. */
};

struct rb_binding {
    struct rb_tensor tensor; /* Without its data. */
    size_t offset, bytes;
    bool for_weights, for_forward, for_backward; /* The hooks that are given it. */
    bool forward_writes, backward_writes;
    bool is_alias;     /* Its pages are another binding's, which protects them. */
    bool carries_over; /* A call starts from what the last one left in it. */
    /* Those of its element type; both 0 unless timed calls vary it. */
    uint32_t sign_mask, nudge_mask;
    size_t element_bytes;
};

/* Timed calls, on inputs that differ from call to call. */
struct rb_round {
    size_t warm_up_calls, calls;
    double most_seconds;   /* Its timed calls end early after this long. */
    bool cold;             /* The weights leave the caches before each call. */
    bool stays_busy;       /* After its reply the calls go on, untimed, until the next request. */
    uint64_t lengths_seed; /* Gives each call lengths of its own, unless it is 0. */
    size_t stack_offset;   /* Where in a page the calls' stack starts. */
    /* Unless it is 0, each "call" is the mean of that many, with none of the worker's own work
     * between them: the inputs stay the same. For outside profilers and counters. */
    size_t burst;
};

struct rb_request {
    enum rb_op op;
    uint32_t context;
    bool on_other_thread;
    union {
        struct {
            uint32_t threads;
            bool strict; /* malloc hands out NaNs, and a hook's arguments vanish after it. */
            uint32_t address_seed; /* Moves all that it allocates from then on, unless it is 0. */
            char path[RB_PATH_NAME_BYTES]; /* "" for none. */
        } open;
        struct rb_problem plan;
        struct {
            int segment;
            size_t arena_bytes, count;
            size_t margin; /* Left accessible around each tensor. */
            bool protect_inputs;
        } bind;
        uint64_t weights_version;
        size_t calls;
        size_t cpu_list_bytes;
        int exit_code;
        struct rb_round round;
        bool in_full; /* For RB_OP_MEASURE: include the report and the resident bytes. */
    };
};

struct rb_call_time {
    double forward_s, total_s;
    double transfer_s; /* Untimed: to the device and back. */
};

/* What the process holds, beyond what it held once the plugin was loaded. */
struct rb_usage {
    int64_t heap_bytes;
    int64_t peak_heap_bytes;              /* Since the first round began. */
    int64_t mapped_bytes, resident_bytes; /* Of anonymous mmap regions. */
    int64_t static_bytes; /* The libraries' resident static data, and what loading allocated. */
    int64_t handles;      /* Open files and threads. */
};

/* Totals over a round's timed calls. */
struct rb_round_totals {
    size_t calls;
    uint64_t tokens; /* Counted only if calls have lengths of their own. */
    uint64_t page_faults, context_switches;
    uint64_t allocations;  /* On the heap, by any library and thread. */
    double warm_up_s;      /* The time of the warm-up calls before them. */
    double wall_s, cpu_s;  /* Including what happens between the calls. */
    uint32_t busy_threads; /* The threads that did a fair share of the work. */
};

enum { RB_MOST_FRAMES = 12 };

struct rb_frame {
    char file[256], symbol[96]; /* Either may be empty. */
    uintptr_t offset;           /* Within the file, or the address. */
};

enum rb_touched {
    RB_TOUCHED_NOTHING, /* The signal names no address. */
    RB_TOUCHED_ADDRESS,
    RB_TOUCHED_ARENA, /* The address is an offset in the arena of `context`. */
    RB_TOUCHED_OLD_ARGUMENT,
};

struct rb_crash {
    int signal;
    bool may_be_emulators; /* The instruction is one for which the emulator reads too far. */
    enum rb_touched touched;
    uintptr_t address;
    uint32_t context;
    size_t frame_count;
    struct rb_frame frames[RB_MOST_FRAMES]; /* The innermost first. */
};

enum rb_reply_kind {
    RB_REPLY_OK,
    RB_REPLY_DECLINED,
    RB_REPLY_FAILED, /* A hook said so or, in the first reply, the file is no plugin. */
    RB_REPLY_BROKEN, /* The worker itself could not go on. */
    /* These come unasked, and the answer is still to come. */
    RB_NOTICE_GREETING,
    RB_NOTICE_PATH, /* One entry of the plugin's list of paths. */
    RB_NOTICE_ALIVE,
    RB_NOTICE_LIMIT, /* A limit of the machine refused the plugin something. */
    RB_NOTICE_TRACE, /* One line of the traceback of the failure that follows. */
    RB_NOTICE_CRASH, /* Followed by a struct rb_crash; the worker is dying. */
    RB_NOTICE_CODE,  /* Followed by PATH_MAX bytes: the path of a file of code that it loaded. */
};

/* A worker's first reply comes unasked, once the plugin is loaded. */
struct rb_reply {
    enum rb_reply_kind kind;
    char text[512];         /* The reason; in a good first reply, the plugin's version. */
    char fp_mode[64];       /* How the plugin changed the floating-point mode, or "". */
    char abi_breach[224];   /* Which hook broke the calling convention and how, or "". */
    bool left_upper_halves; /* A hook returned without the vzeroupper that it needed. */
    bool opened_guards;     /* Guard pages had to give way to the emulator's reading too far. */
    bool flush_to_zero, heap_overrun;
    bool wrote_inputs; /* It has at some time written to inputs, where that was allowed. */
    bool has_started_threads;
    double seconds; /* The time of the request; in the first reply, that of loading a library. */
    union {
        struct {
            uint64_t features, conventions;
            float activation_error, cell_limit;
            bool reports, counts_memory, has_device;
            bool checks_abi;
            bool is_fork_server; /* It takes only RB_OP_FORK. */
        } loaded;
        uint64_t own_allocations; /* By the plugin's own code, in repeated calls. */
        struct rb_round_totals round;
        struct {
            struct rb_report report;
            struct rb_usage usage;
        } measured;
        struct {
            struct rb_report report; /* The plugin's report from just before. */
            int64_t freed_bytes;
        } closed;
    };
};

/* A worker sends this before it touches the plugin. Whatever else changes, its text starts at the
 * fifth byte, and with these words. */
struct rb_reply rb_greeting(void);
#define RB_GREETING_START "rnnbench worker: "
enum { RB_GREETING_BYTES = 64 };
_Static_assert(offsetof(struct rb_reply, text) == 4, "another build looks for the greeting there");

/* Both are false if the other side is gone. rb_send is safe in a signal handler. */
bool rb_send(int channel, const void *message, size_t size);
bool rb_receive(int channel, void *message, size_t size);

bool rb_send_descriptor(int channel, int descriptor);
/* Negative if the other side is gone. */
int rb_receive_descriptor(int channel);

/* LLVM's OpenMP registers each process in /dev/shm, and only one that exits in order cleans up. */
void rb_remove_runtime_files(pid_t worker);

#endif
