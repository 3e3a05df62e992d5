/* The thread that shortens the turns of a shared round, as /proc shows it. */
#include "base/text.h"
#include "pool/cpus.h"
#include "tests/support.h"
#include "timing/metronome.h"

SCRATCH_SUITE(metronome);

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

Test(metronome, keeps_waking_on_its_cpu_until_stopped, .timeout = 60) {
    for (size_t i = 0, cpu = rb_current_cpu(); i < 2; i++, cpu = rb_next_cpu(cpu)) {
        rb_metronome *metronome = rb_metronome_start(cpu);
        while (status_of_metronome("\nvoluntary_ctxt_switches:") < 20)
            g_usleep(1000);
        cr_expect_eq(status_of_metronome("\nCpus_allowed_list:"), (int64_t)cpu);
        rb_metronome_stop(metronome);
        while (status_of_metronome("\nPid:") >= 0)
            g_usleep(1000);
    }
}
