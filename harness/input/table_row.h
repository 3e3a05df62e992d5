/* One row of a table as a sweep. */
#ifndef RB_INPUT_TABLE_ROW_H
#define RB_INPUT_TABLE_ROW_H

#include "input/columns.h"

/* `columns` are struct rb_column; each records what became of their cells. */
bool rb_table_row_read(rb_sweep *sweep, GArray *columns, const GPtrArray *cells, GError **error);

#endif
