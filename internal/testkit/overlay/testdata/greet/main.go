// Greet is a program for tests to patch.
package main

func main() { println("good", "morning") }
