// How instructions of sm_90a get past the compiler. The driver's front end targets sm_90, which rejects them. So they
// travel as PTX comments, and the runtime uncovers them and retargets the text.

#include "common/basics.cl"

#define SM90A "//sm90a "
