# The frame of the pictures that have a row for each case. Row 1 is at the top.

row_height = spread ? 13 * series + 9 : rows <= 20 ? 28 : 16
width = 760 + letter_width * label_length
height = header + rows * row_height + 56 + footer
if (width < 1000) { width = 1000 }
@begin_picture

array Row[rows]
stats data index "rows" using (Row[$0 + 1] = strcol(1), 0) nooutput
do for [r = 1:rows] {
    set label Row[r] at graph 0, first r right offset -1, 0 font small tc rgb ink
    if (r % 2) {
        set object rectangle from screen 0, first r - 0.5 to screen 1, first r + 0.5 \
            behind noclip fc rgb 0xF5F5F5 fs solid noborder
    }
}

set lmargin at screen across(28 + letter_width * label_length)
set rmargin at screen 1 - across(30)
set tmargin at screen down(header)
set bmargin at screen up(footer + 56)
set yrange [rows + 0.5:0.5]
unset ytics
set grid xtics ls 100
set xlabel axis tc rgb ink

# Where a series stands in its row, and half the thickness of a bar.
place(row, s) = spread ? row + (s - (series + 1) / 2.0) * 13 / row_height : row
half = 5.5 / row_height
