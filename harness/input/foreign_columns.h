/* Columns that describe another network than the row's case. To pass over them would be to run
 * the wrong one. */
#ifndef RB_INPUT_FOREIGN_COLUMNS_H
#define RB_INPUT_FOREIGN_COLUMNS_H

#include "input/columns.h"

/* Whether the name is that of such a column. It is in lower case, with '_' between its words. */
bool rb_is_foreign_column(const char *name);

/* Fails unless the cell leaves the row's network as it is. */
bool rb_check_foreign_cell(const rb_sweep *sweep, const struct rb_column *column, const char *cell,
                           GError **error);

#endif
