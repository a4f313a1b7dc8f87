/* Reads cases from standard input, and writes their results to standard output. */
#include <stdio.h>

#include "cases.h"

int main(void) {
    static uint64_t room[ROOM];
    uint64_t results[RESULTS];
    draw_case c;
    while (fread(&c, sizeof c, 1, stdin) == 1) {
        run(&c, 0, results, room);
        if (fwrite(results, sizeof results, 1, stdout) != 1) return 1;
    }
    return 0;
}
