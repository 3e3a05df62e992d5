# The frame of the pictures that have a row for each case. Row 1 is at the top.

# In a narrow picture, a label stands above its row.
label_height = narrow ? 15 : 0
row_height = label_height + (spread ? 13 * series + 9 : rows <= 20 && !narrow ? 28 : 16)
left_margin = narrow ? 20 : 28 + letter_width * label_length
width = narrow ? narrow_width : left_margin < 268 ? 1000 : 732 + left_margin
height = header + rows * row_height + 56 + footer
@begin_picture

array Row[rows]
stats data index "rows" using (Row[$0 + 1] = strcol(1), 0) nooutput
do for [r = 1:rows] {
    if (narrow) {
        set label Row[r] at graph 0, first r - 0.5 + 9.0 / row_height offset 0.4, 0 \
            font small tc rgb ink front
    } else {
        set label Row[r] at graph 0, first r right offset -1, 0 font small tc rgb ink
    }
    if (r % 2) {
        set object rectangle from screen 0, first r - 0.5 to screen 1, first r + 0.5 \
            behind noclip fc rgb 0xF5F5F5 fs solid noborder
    }
}

set lmargin at screen across(left_margin)
set rmargin at screen 1 - across(30)
set tmargin at screen down(header)
set bmargin at screen up(footer + 56)
set yrange [rows + 0.5:0.5]
unset ytics
set grid xtics ls 100
set xlabel axis tc rgb ink

# Where a series stands in its row, and half the thickness of a bar.
middle(row) = row + label_height / 2.0 / row_height
place(row, s) = middle(row) + (spread ? (s - (series + 1) / 2.0) * 13 / row_height : 0)
half = 5.5 / row_height
