//! Reads lockfiles into the packages that they pin.
