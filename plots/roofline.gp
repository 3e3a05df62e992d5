# Throughput against arithmetic intensity, under what the machine reached on plain loops.
# Points: series, FLOP per byte, GFLOP/s. Names: FLOP per byte, text.

width = 1000
height = header + 520 + footer
@begin_picture

set lmargin at screen across(84)
set rmargin at screen 1 - across(30)
set tmargin at screen down(header)
set bmargin at screen up(footer + 52)
set logscale xy
set format xy "%g"
set xrange [x_least:x_most]
set yrange [least:most]
set grid xtics ytics ls 100
set xlabel "arithmetic intensity (FLOP per byte of tensors)" tc rgb ink
set ylabel "throughput (GFLOP/s)" tc rgb ink
do for [power = -3:5] {
    set xtics add (2 * 10.0 ** power, 5 * 10.0 ** power)
    set ytics add (2 * 10.0 ** power, 5 * 10.0 ** power)
}
set samples 400
# Data that stays in cache is not held to main memory's rate, so only the peak is a roof for all.
from_memory(x) = bandwidth * x <= peak ? bandwidth * x : NaN

set label sprintf("measured peak: %.3g GFLOP/s%s", peak, instructions) at graph 1, first peak \
    right offset 0, 0.8 font small tc rgb ink
set label sprintf("dashed: main memory, %.3g GB/s, which limits only data that is not in cache", \
    bandwidth) at graph 0, first peak left offset 1, 0.8 font small tc rgb muted
do for [s = 1:series] { eval series_key(s, shape(s)) }

plot peak with lines lw 2 lc rgb ink, \
    from_memory(x) with lines lw 1.5 dt 2 lc rgb muted, \
    for [i = 1:named] data index "names" using 1:(least):2 \
        with labels left rotate offset 0, 0.4 font small tc rgb muted, \
    for [s = 1:series] data index "points" using ($1 == s ? $2 : NaN):3 \
        with points pt shape(s) ps (named ? 1.3 : 0.7) lc rgb color(s)
