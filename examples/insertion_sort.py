"""A sort in place, whose inner loop counts down over the array that it shifts. As in Python, `and`
skips its right side, so `a[j - 1]` is not read, and cannot fault, when `j` is 0.
"""

import hlsgen as hg
from hlsgen import Global, i32


@hg.task
def insertion_sort(a: Global[i32]) -> None:
    for i in range(1, len(a)):
        key = a[i]
        j = i
        while j > 0 and a[j - 1] > key:
            a[j] = a[j - 1]
            j -= 1
        a[j] = key
