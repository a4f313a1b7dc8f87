//! The library as its users have it: installed by CMake, and called from programs that are built outside the checkout.

mod catalogue;
mod clients;
mod examples;
mod installed;
mod packaging;
mod values;
