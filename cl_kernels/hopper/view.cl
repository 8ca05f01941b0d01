// The view of the pass, which knows what a tile loads and where its sums go.
//
// @param VIEW  hopper/view_*.cl

#include VIEW
