/* RB_ADDRESS_SANITIZER is 1 in a build with AddressSanitizer, and 0 in any other. */
#ifndef RB_BASE_SANITIZER_H
#define RB_BASE_SANITIZER_H

/* gcc and clang announce the sanitizer in different ways. */
#if defined(__SANITIZE_ADDRESS__)
#define RB_ADDRESS_SANITIZER 1
#elif defined(__has_feature)
#define RB_ADDRESS_SANITIZER __has_feature(address_sanitizer)
#else
#define RB_ADDRESS_SANITIZER 0
#endif

#endif
