// Any one of the units, with the SHA-256 core on its registers.
`default_nettype none

module motekey_unit_with_sha #(
    parameter integer KIND     = 'hA4,  // as the unit's register 2 gives it
    parameter integer M        = 163,
    parameter integer K3       = 7,
    parameter integer K2       = 6,
    parameter integer K1       = 3,
    parameter integer DIGIT    = 4,
    parameter integer BUS      = 8,
    parameter integer POINTER  = BUS == 32 ? 32 : 16  // bits of a byte address that reach the RAM
) (
    input  wire           clk,
    input  wire           reset,
    input  wire [    2:0] select,
    input  wire           write,
    input  wire           read,
    input  wire [BUS-1:0] write_data,
    output wire [BUS-1:0] read_data,
    output wire           busy,

    // Only a multiplier uses these.
    output wire               ram_read,
    output wire               ram_write,
    output wire [POINTER-1:0] ram_address,
    output wire [    BUS-1:0] ram_write_data,
    input  wire [    BUS-1:0] ram_read_data
);
    wire [BUS-1:0] unit_read_data;
    wire unit_write, unit_read, unit_busy;

    motekey_sha256 #(
        .BUS(BUS)
    ) hash (
        .clk(clk),
        .reset(reset),
        .select(select),
        .write(write),
        .read(read),
        .write_data(write_data),
        .read_data(read_data),
        .busy(busy),
        .unit_write(unit_write),
        .unit_read(unit_read),
        .unit_read_data(unit_read_data),
        .unit_busy(unit_busy)
    );

    generate
        if (KIND >= 'hA3) begin : no_ram
            assign {ram_read, ram_write, ram_address, ram_write_data} = 0;
            wire unused_ram = &ram_read_data;
        end
        if (KIND == 'hA4) begin : prime
            wire unused_polynomial = &{M, K3, K2, K1};
            motekey_prime_alu #(
                .DIGIT(DIGIT),
                .BUS(BUS)
            ) unit (
                .clk(clk),
                .reset(reset),
                .select(select),
                .write(unit_write),
                .read(unit_read),
                .write_data(write_data),
                .read_data(unit_read_data),
                .busy(unit_busy)
            );
        end else if (KIND == 'hA3) begin : binary
            motekey_alu #(
                .M(M),
                .K3(K3),
                .K2(K2),
                .K1(K1),
                .DIGIT(DIGIT),
                .BUS(BUS)
            ) unit (
                .clk(clk),
                .reset(reset),
                .select(select),
                .write(unit_write),
                .read(unit_read),
                .write_data(write_data),
                .read_data(unit_read_data),
                .busy(unit_busy)
            );
        end else begin : multiplier
            motekey_multiplier #(
                .M(M),
                .K3(K3),
                .K2(K2),
                .K1(K1),
                .DIGIT(DIGIT),
                .FLEXIBLE(KIND == 'hA2 ? 1 : 0),
                .BUS(BUS),
                .POINTER(POINTER)
            ) unit (
                .clk(clk),
                .reset(reset),
                .select(select),
                .write(unit_write),
                .read(unit_read),
                .write_data(write_data),
                .read_data(unit_read_data),
                .busy(unit_busy),
                .ram_read(ram_read),
                .ram_write(ram_write),
                .ram_address(ram_address),
                .ram_write_data(ram_write_data),
                .ram_read_data(ram_read_data)
            );
        end
    endgenerate
endmodule

`default_nettype wire
