// A program that makes whatever calls its script tells it to.
#pragma once

#define UNTRACED __attribute__((no_instrument_function))

// Follows the script up to the "}" that ends the current call.
void play(void);

void extra(void);
void plugin(void);
