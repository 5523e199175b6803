// A library that planted_faults.cc can depend on. Each build returns the OFFSET that it was compiled with.
extern "C" float PlantedOffset() { return OFFSET; }
