/* The byte-order mark that some editors put at the start of a UTF-8 file. */
#ifndef RB_BASE_UTF8_H
#define RB_BASE_UTF8_H

#define RB_BYTE_ORDER_MARK "\xef\xbb\xbf"

#endif
