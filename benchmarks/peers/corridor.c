/* The corridor in scalar C, specialised by hand: a yardstick for the processor. */
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <time.h>

static uint64_t state;
static double uniform(void) { /* SplitMix64 */
    uint64_t z = state += 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return ((z ^ z >> 31) >> 11) * 0x1p-53;
}

int main(void) {
    const int next[3][2] = {{0, 1}, {2, 0}, {1, 3}};
    long steps = 0, late = 0;
    clock_t start = clock();
    for (int seed = 0; seed < 100; seed++) {
        double left = 1.47, right = -1.47;
        for (int episode = 0; episode < 1000; episode++) {
            int A[1000], T = 0;
            for (int s = 0; s < 3 && T < 1000; s = next[s][A[T++]])
                A[T] = uniform() < 1 / (1 + exp(left - right));
            for (int t = 0; t < T; t++) {
                double step = 0x1p-13 * (t - T) * (A[t] - 1 / (1 + exp(left - right)));
                left -= step, right += step;
            }
            steps += T;
            if (episode >= 980) late += T;
        }
    }
    double seconds = (double)(clock() - start) / CLOCKS_PER_SEC;
    printf("%ld %f %f\n", steps, -late / 2000.0, seconds);
}
