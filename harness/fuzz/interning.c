/* GLib abandons its table of interned strings each time that grows, on purpose. The targets link
 * with --wrap=g_intern_string, so that LeakSanitizer passes over this and nothing else. */
#include <sanitizer/lsan_interface.h>

const char *glib_intern(const char *text) __asm__("__real_g_intern_string");
const char *quiet_intern(const char *text) __asm__("__wrap_g_intern_string");

const char *quiet_intern(const char *text) {
    __lsan_disable();
    const char *interned = glib_intern(text);
    __lsan_enable();
    return interned;
}
