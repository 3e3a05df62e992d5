/* The thread that shortens the turns of a shared round, as /proc shows it. */
#include <sys/resource.h>

#include "pool/cpus.h"
#include "tests/support.h"
#include "timing/metronome.h"

SCRATCH_SUITE(metronome);

enum { LOWEST_PRIORITY = 19 };

/* The value of a line of its status; -1 if there is no such thread. */
static int64_t status_of_metronome(const char *key) {
    g_autoptr(GDir) threads = g_dir_open("/proc/self/task", 0, NULL);
    for (const char *id; (id = g_dir_read_name(threads)) != NULL;) {
        g_autofree char *path = g_build_filename("/proc/self/task", id, "status", NULL);
        g_autofree char *status = NULL;
        if (g_file_get_contents(path, &status, NULL, NULL) &&
            g_str_has_prefix(status, "Name:\tmetronome\n"))
            return g_ascii_strtoll(strstr(status, key) + strlen(key), NULL, 10);
    }
    return -1;
}

Test(metronome, keeps_waking_on_its_cpu_and_at_the_user_s_priority_until_stopped) {
    cr_assert_eq(setpriority(PRIO_PROCESS, 0, LOWEST_PRIORITY), 0);
    for (size_t i = 0, cpu = rb_current_cpu(); i < 2; i++, cpu = rb_next_cpu(cpu)) {
        rb_metronome *metronome = rb_metronome_start(cpu);
        while (status_of_metronome("\nvoluntary_ctxt_switches:") < 20)
            g_usleep(1000);
        cr_expect_eq(status_of_metronome("\nCpus_allowed_list:"), (int64_t)cpu);
        cr_expect_eq(getpriority(PRIO_PROCESS, (id_t)status_of_metronome("\nPid:")),
                     LOWEST_PRIORITY);
        rb_metronome_stop(metronome);
        while (status_of_metronome("\nPid:") >= 0)
            g_usleep(1000);
    }
}
