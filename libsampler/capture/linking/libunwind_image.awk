# From `readelf -lW` of the shared library at `file`, writes assembly that lays it out as a loader
# would. Distributions have no static libunwind that could go into a shared library.
BEGIN {
    print ".section .note.GNU-stack, \"\", %progbits"
    print ".section .text.libunwind, \"ax\", %progbits"
    print ".globl libunwind_image\n.hidden libunwind_image"
}
$1 == "LOAD" {
    if (!page)
        print ".balign " (page = $NF) "\nlibunwind_image:"
    print ".org libunwind_image + " $3 ", 0"
    print ".incbin \"" file "\", " $2 ", " $5
    print ".org libunwind_image + " $3 " + " $6 ", 0"
}
END {
    if (!page)
        exit 1
    print ".balign " page ", 0"
}
