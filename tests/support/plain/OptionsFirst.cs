// Updates provider options before any environment exists, with no bridge and no adapter.
using System;
using Microsoft.ML.OnnxRuntime;

try
{
    new OrtCUDAProviderOptions().UpdateOptions(new() { ["use_tf32"] = "0" });
}
catch (OnnxRuntimeException error)
{
    Console.WriteLine($"options-first: {error.Message}");
}
