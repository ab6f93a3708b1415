// SDL_DelayPrecise as a peer for "takt bench". It is called from C because any
// call from Go wakes the Go runtime's threads, and makes SDL look worse than it is.
//
// Each line of input is a slice to run: interval and work in ns, and frames.
// Each line of output is that slice: CPU, work and wall time, then each frame's
// lateness, all in ns. The method is that of measure in slice.go.
#include <SDL3/SDL_timer.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static long long read_clock(clockid_t clock) {
    struct timespec t;
    clock_gettime(clock, &t);
    return t.tv_sec * 1000000000LL + t.tv_nsec;
}

static long long now(void) { return (long long)SDL_GetTicksNS(); }

int main(void) {
    long long interval, work, frames;
    while (scanf("%lld %lld %lld", &interval, &work, &frames) == 3) {
        long long *late = calloc((size_t)frames, sizeof *late);
        if (!late) return 1;
        long long origin = now(), start = origin, cpu = 0, wall = 0, worked = 0;
        for (long long frame = -1; frame < frames; frame++) {
            long long deadline = start + interval - (start - origin) % interval;
            long long left = deadline - now();
            if (left > 0) SDL_DelayPrecise((Uint64)left);
            long long end = start = now();
            while (end - start < work) end = now();
            if (frame < 0) { // the first frame only sets the rhythm
                cpu = read_clock(CLOCK_PROCESS_CPUTIME_ID);
                wall = now();
            } else {
                late[frame] = start - deadline;
                worked += end - start;
            }
        }
        cpu = read_clock(CLOCK_PROCESS_CPUTIME_ID) - cpu;
        wall = now() - wall;
        printf("%lld %lld %lld", cpu, worked, wall);
        for (long long frame = 0; frame < frames; frame++) printf(" %lld", late[frame]);
        printf("\n");
        fflush(stdout);
        free(late);
    }
    return 0;
}
