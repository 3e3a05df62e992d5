#ifndef RB_BASE_UTF8_H
#define RB_BASE_UTF8_H

#define RB_BYTE_ORDER_MARK "\xef\xbb\xbf"

#endif
