#include "puppet.h"

void extra(void) {
    play();
}
