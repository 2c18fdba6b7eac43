/* Made by `weir export`. Values in hexadecimal are the byte addresses of 32-bit registers. */
#ifndef WEIR_NIC_H
#define WEIR_NIC_H


#endif
