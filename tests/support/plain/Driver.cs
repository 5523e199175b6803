// Runs the programs with these numbers, one after another on the main thread. The test writes Programs.
using System;

static class Driver
{
    static void Main(string[] numbers)
    {
        foreach (var number in numbers)
        {
            Console.WriteLine($"=== {number}");
            Programs.Run(int.Parse(number));
        }
    }
}
