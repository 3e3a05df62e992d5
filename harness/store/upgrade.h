/* All that is known of the result files of earlier releases. */
#ifndef RB_STORE_UPGRADE_H
#define RB_STORE_UPGRADE_H

#include "store/results.h"

/* Fills in what old records lack. The reader calls it, and it leaves today's records alone. */
void rb_upgrade_results(rb_results *results);

/* Old runs have no caveats stored. `caveats_in` finds them by parsing a run's command line. */
void rb_upgrade_caveats(rb_results *results, const char *(*caveats_in)(const char *command));

/* Narrows the two sides, which were made from these results, to what both have measured. */
void rb_count_alike(struct rb_comparison_record *comparison,
                    const struct rb_result_record *baseline,
                    const struct rb_result_record *candidate);

#endif
